import pytest

from moodtide.training.metrics import calibration_error


@pytest.mark.parametrize(
    ("chances", "right", "error"),
    [
        ([0.75] * 4, [True, True, True, False], 0),
        ([1.0, 1.0], [True, False], 50),
        ([0.2, 0.8], [True, False], 80),  # errors in opposite directions do not cancel
    ],
)
def test_calibration_error(chances, right, error):
    assert calibration_error(chances, right) == pytest.approx(error)

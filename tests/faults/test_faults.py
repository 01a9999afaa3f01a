import pytest

from tests.faults import scenario


@pytest.mark.parametrize("awkward", [False, True], ids=["plain", "compacted and transactional"])
def test_no_post_is_lost_or_doubled(broker, postgres, triton, awkward):
    assert scenario.run(broker, postgres, triton, 900, awkward) == {}


def test_the_check_catches_a_worker_that_acknowledges_first(broker, postgres, triton):
    assert scenario.run(broker, postgres, triton, 300, program=scenario.EARLY_ACK) != {}

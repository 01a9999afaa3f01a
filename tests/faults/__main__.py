import sys

from tests.faults import scenario
from tests.services.broker import Broker
from tests.services.commands import Triton
from tests.services.postgres import Postgres
from tests.services.process import Missing

try:
    with Broker() as broker, Postgres() as postgres, Triton() as triton:
        if faults := scenario.run(broker, postgres, triton, 20_000):
            sys.exit(f"FAILED: {dict(faults)}")
        print("Passed: each good post is stored once with analyze's result; each bad one is dead.")
        print("Now a short run with workers that acknowledge before they commit.", flush=True)
        faults = scenario.run(broker, postgres, triton, 600, program=scenario.EARLY_ACK)
        if not faults:
            sys.exit("FAILED: the check did not notice.")
        print(f"The check fails there, as it must: {dict(faults)}")
except Missing as reason:
    sys.exit(str(reason))

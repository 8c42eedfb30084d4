#include "tests/support/e2e.h"
#include "tests/torture/torture.h"
#include "tests/torture/verdict.h"

E2E(torture, every_promise_holds_through_a_few_faults_of_each_kind)
{
	verdict_begin("SEED=1 KILLS=15 scripts/torture kills");
	torture_run(1, 15);
}

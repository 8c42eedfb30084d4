/* All that an end-to-end test needs:
 *
 *	E2E(process, passes_on_its_exit_code)
 *	{
 *		server_start();
 *		box_create();
 *		cr_assert_eq(int_of(box_run("exit 7"), "exit_code"), 7);
 *	}
 *
 * A helper that cannot do its job fails the test. What a helper returns lasts until the test ends,
 * so tests free nothing. */
#pragma once

#include "tests/support/api.h"
#include "tests/support/box.h"
#include "tests/support/fixture.h"
#include "tests/support/program.h"
#include "tests/support/random.h"
#include "tests/support/raw.h"
#include "tests/support/scratch.h"
#include "tests/support/server.h"
#include "tests/support/wait.h"
#include "tests/support/websocket.h"

/* The programs in examples/. */
#include "tests/support/e2e.h"

#include <signal.h>

static struct program *start_python(const char *example, const char *argument)
{
	setenv("PYTHONPATH", source_path("clients/python"), 1);
	return program_start(.argv = LIST("python3", source_path(example), argument));
}

static void assert_no_sandbox(void)
{
	assert_number(json_array_size(json_object_get(api_get("/v1/sandboxes")->json, "items")), 0);
}

E2E(sdk_examples, harness_loop)
{
	server_start();
	struct program *model =
		program_start(.argv = LIST("node", source_path("tests/sdk/model.mjs")),
			      .open_input = true);
	wait_until(strchr(program_output(model), '\n') != NULL);
	const char *url = program_output(model);
	setenv("MODEL_URL", text("%.*s", (int)strcspn(url, "\n"), url), 1);
	setenv("MODEL", "scripted", 1);
	struct program *harness =
		program_run("node", source_path("examples/harness_loop.mjs"), "What is 6 times 7?");
	assert_text(assert_exit(harness, 0)->out, "It printed 42.\n");
	assert_no_sandbox();
	program_close_input(model);
	assert_exit(program_wait(model), 0);
}

E2E(sdk_examples, spreadsheet)
{
	server_start();
	struct program *run =
		start_python("examples/spreadsheet.py", source_path("examples/sales.csv"));
	assert_text(assert_exit(program_wait(run), 0)->out, "6 rows; wrote summary.csv\n");
	assert_text(file_text("summary.csv"), "column,count,sum,mean,min,max\r\n"
					      "units,6,600,100,40,160\r\n"
					      "revenue,5,5250.5,1050.1,400,1600\r\n");
	assert_no_sandbox();
}

E2E(sdk_examples, long_build)
{
	server_start();
	const char *build = "echo compiling; " GATE("go") "; echo linking; exit 3";
	struct program *first = start_python("examples/long_build.py", build);
	wait_until(strstr(file_text("build.json"), "\"offset\": 10") != NULL);
	require(kill(first->pid, SIGKILL) == 0);
	assert_text(program_wait(first)->out, "compiling\n");
	server_crash_and_restart();
	assert_status(
		api_post("/v1/sandboxes/long-build/processes", "{s:s}", "command", "touch go"),
		201);
	struct program *second = program_wait(start_python("examples/long_build.py", NULL));
	assert_text(assert_exit(second, 3)->out, "linking\n");
	assert_no_sandbox();
}

/* Each package, installed outside the checkout, runs the first example of docs/sdk.md. */
#include "tests/e2e/mcp/harness.h"

#define INSTALL_PATIENCE_MS (4 * PATIENCE_MS)
#define NPM_INSTALL "echo {} >package.json; npm install --no-audit --no-fund --offline "
/* The system's, since that has setuptools and wheel. */
#define PYTHON "/usr/bin/python3"
#define PIP PYTHON " -m pip -q --no-cache-dir "
#define OFFLINE " --no-index --no-build-isolation "

static const char *run_script(const char *script)
{
	struct program *shell = program_start(.argv = LIST("sh", "-ec", script, source_path(".")),
					      .deadline_ms = INSTALL_PATIENCE_MS);
	return assert_exit(program_wait(shell), 0)->out;
}

/* Leaves the packages' sources, with nothing built, in the repository "source". */
static void prepare(const char *language, const char *example)
{
	server_start();
	run_script("mkdir source; tar -C \"$0\" -c --exclude=dist --exclude=__pycache__ .npmrc "
		   "package.json package-lock.json README.md docs/sdk.md clients/python "
		   "clients/typescript | tar -x -C source; cd source; git init -q; git add .; "
		   "git -c user.name=test -c user.email=test@example.com commit -qm Sources");
	const char *fence = text("```%s\n", language);
	const char *code = strstr(file_text(source_path("docs/sdk.md")), fence) + strlen(fence);
	file_create(example, code, (size_t)(strstr(code, "```") - code));
}

static void assert_main_job(const char *command)
{
	assert_text(run_script(command), "3 data.csv\n\n");
	assert_number(json_array_size(json_object_get(api_get("/v1/sandboxes")->json, "items")), 0);
}

static void assert_npm_package_works(void)
{
	assert_main_job("node main.mjs");
	struct harness *harness = harness_start_with(LIST("node_modules/.bin/sandbar-mcp"));
	assert_text(run_in(harness, "pwd"), "/workspace\n");
	harness_end(harness);
}

E2E(sdk_packages, npm_pack)
{
	prepare("js", "main.mjs");
	run_script("ln -s \"$0/node_modules\" source; (cd source; npm pack)");
	run_script(NPM_INSTALL "./source/sandbar-*.tgz; rm -r source");
	assert_npm_package_works();
	/* Its types stand alone, and `await using` deletes. */
	const char *typed = "import { Sandbar } from 'sandbar';\n"
			    "await using box = await new Sandbar().temporary({ id: 'typed' });\n"
			    "const code: number = (await box.run('exit 3')).exit_code;\n"
			    "// @ts-expect-error\n"
			    "if (code === 0) await box.run('', { timeout: 1 });\n"
			    "console.log(code);\n";
	file_create("typed.mts", typed, strlen(typed));
	assert_text(run_script("\"$0/node_modules/.bin/tsc\" --strict --skipDefaultLibCheck "
			       "--target es2022 --module nodenext typed.mts; node typed.mjs"),
		    "3\n");
	assert_status(api_get("/v1/sandboxes/typed"), 404);
}

E2E(sdk_packages, npm_from_git)
{
	prepare("js", "main.mjs");
	/* npm builds it with tools from the cache that scripts/deps has filled. */
	setenv("npm_config_cache", source_path("build/npm-cache"), 1);
	run_script(NPM_INSTALL "git+file://$PWD/source; rm -rf source");
	assert_npm_package_works();
}

E2E(sdk_packages, wheel)
{
	prepare("python", "main.py");
	run_script(PIP "wheel" OFFLINE "source/clients/python; rm -rf source; " PYTHON
		       " -m venv --without-pip env; " PIP "--python env/bin/python install" OFFLINE
		       "sandbar-*.whl; test -f env/lib/*/site-packages/sandbar/py.typed");
	assert_main_job("env/bin/python main.py");
}

E2E(sdk_packages, pip_from_git)
{
	prepare("python", "main.py");
	run_script(PIP "install --target installed" OFFLINE
		       "git+file://$PWD/source#subdirectory=clients/python; rm -rf source");
	assert_main_job("PYTHONPATH=installed " PYTHON " main.py");
}

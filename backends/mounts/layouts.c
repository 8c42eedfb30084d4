#include "backends/mounts/layouts.h"

#include "backends/mounts/path.h"
#include "base/buf.h"

#include <fnmatch.h>
#include <string.h>

/* How far above its programs a root may be. */
#define DEPTH_MAX 6

/* The code in an installation prefix. Settings are in its top directory and its etc. */
#define CODE "{bin,sbin,lib,lib64,libexec,include,share}"
/* Pyenv and its relatives are Git clones, as their plugins are, so neither is shared whole. */
#define SHIMMED(hooks)                                                                             \
	.programs = "@(bin|shims|plugins/*/@(bin|shims)|versions/*/bin)",                          \
	.parts = "{bin,libexec,shims,version," hooks ",plugins/*/{bin,libexec,shims,etc},"         \
		 "versions/*/{" CODE ",pyvenv.cfg}}"

/* The first that fits counts. */
static const struct layout layouts[] = {
	{"pyenv", "*/.pyenv", "libexec/pyenv", SHIMMED("pyenv.d"), .variable = "PYENV_ROOT"},
	{"rbenv", "*/.rbenv", "libexec/rbenv", SHIMMED("rbenv.d"), .variable = "RBENV_ROOT"},
	{"nodenv", "*/.nodenv", "libexec/nodenv", SHIMMED("nodenv.d"), .variable = "NODENV_ROOT"},
	{"nvm", "*/.nvm", "nvm.sh", "versions/*/*/bin",
	 .parts = "{nvm.sh,nvm-exec,alias,versions/*/*/{bin,lib,include}}", .variable = "NVM_DIR"},
	{"cargo", "*/.cargo", "bin/rustup", "bin", .parts = "bin"},
	{"asdf", "*/.asdf", "{asdf.sh,plugins/*/bin/list-all}", "@(bin|shims|installs/*)",
	 .parts = "{bin,lib,shims,defaults,version.txt,plugins/*/{bin,lib,shims}}",
	 .installs = "installs/*/*", .variable = "ASDF_DATA_DIR"},
	{"mise", "*/mise", NULL, "@(shims|installs/*)",
	 .parts = "{shims,plugins/*/{bin,lib,hooks,*.lua}}",
	 .installs = "installs/*/{*,.mise.backend*}", .variable = "MISE_DATA_DIR"},
	{"volta", "*/.volta", "bin/volta-shim", "@(bin|tools/image/*)",
	 .parts = "{bin,layout.v*,tools/{user,shared}}", .installs = "tools/image/*/*",
	 .variable = "VOLTA_HOME"},
	{"bun", "*/.bun", NULL, "bin", .parts = "{bin,install/global/node_modules}"},
	{"sdkman", "*/.sdkman", "bin/sdkman-init.sh", "candidates/*/*/bin",
	 .installs = "candidates/*/*"},
	{"conda", NULL, "conda-meta", "@(bin|condabin)",
	 .parts = "{" CODE ",condabin,ssl,shell,compiler_compat,*-conda-linux-gnu,"
		  "etc/{profile.d,fish,fonts}}"},
	{"homebrew", NULL, "Cellar", "@(bin|sbin)", .parts = "{" CODE ",opt,Cellar}"},
	{"go", NULL, "pkg/tool", "bin", .parts = "{bin,pkg,src,lib,api,misc,go.env,VERSION}"},
	{"jdk", NULL, "lib/jvm.cfg", "bin", .parts = "{bin,lib,conf,include,jmods,release}"},
	{"maven", NULL, "bin/m2.conf", "bin", .parts = "{bin,boot,lib,conf/logging}"},
	{"venv", NULL, "pyvenv.cfg", "bin", .parts = "{" CODE ",pyvenv.cfg}"},
	/* An interpreter or npm's global packages, wherever they were installed. For its bin, see
	 * add_prefix_programs. */
	{"prefix", NULL, "lib/{python*/os.py,node_modules}", "bin",
	 .parts = "{include,lib/{python*,libpython*,node_modules,tcl*,tk*,libtcl*,libtk*}}"},
	{"opt", "/opt/*", NULL, "@(bin|sbin)", .parts = CODE},
};

const char layout_secrets[] =
	"{.git,.netrc,.npmrc,.pypirc,.env,.condarc,condarc,condarc.d,.mambarc,pip.conf,"
	"conda-meta,pkgs,etc/npmrc,etc/gemrc,etc/pip.conf,node_modules/npm/npmrc,"
	"lib/node_modules/npm/npmrc,conf/settings.xml,conf/settings-security.xml,init.d,"
	"gradle.properties,credentials,credentials.toml}";

glob_t layout_match(const char *root, const char *pattern)
{
	glob_t found = {0};
	if (pattern == NULL)
		return found;
	auto_buf struct buf whole = {0};
	for (; *root != '\0'; root++)
		buf_printf(&whole, "%s%c", strchr("\\*?[]{},", *root) != NULL ? "\\" : "", *root);
	buf_printf(&whole, "/%s", pattern);
	glob(buf_text(&whole), GLOB_BRACE, NULL, &found);
	return found;
}

static bool fits(const struct layout *layout, const char *root, const char *directory)
{
	if (fnmatch(layout->programs, path_below(directory, root), FNM_EXTMATCH) != 0)
		return false;
	if (layout->root != NULL && fnmatch(layout->root, root, 0) == 0)
		return true;
	auto_glob glob_t found = layout_match(root, layout->marker);
	return found.gl_pathc > 0;
}

const struct layout *layout_find(const char *directory, char **root)
{
	for (size_t i = 0; i < COUNT(layouts); i++) {
		*root = path_parent(directory);
		for (int depth = 0; depth < DEPTH_MAX && strcmp(*root, "/") != 0; depth++) {
			if (fits(&layouts[i], *root, directory))
				return &layouts[i];
			auto_free char *inner = *root;
			*root = path_parent(inner);
		}
		free(*root);
	}
	*root = NULL;
	return NULL;
}

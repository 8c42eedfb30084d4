# The console is built if its packages are there: `npm ci` in this folder.
console_sources = $(wildcard $(srcdir)/clients/web/src/* $(srcdir)/clients/web/src/*/*)
console_packages = $(wildcard $(srcdir)/clients/web/node_modules/.package-lock.json)
console_files = console/index.html console/icon.svg console/console.css console/console.js

consoledir = $(pkgdatadir)/console
nodist_console_DATA = $(if $(console_packages),$(console_files))
CLEANFILES += $(console_files)
EXTRA_DIST += clients/web/.npmrc clients/web/build.mjs clients/web/package.json \
	clients/web/package-lock.json clients/web/src clients/web/tsconfig.json

console/index.html console/icon.svg console/console.css: console/console.js ;
console/console.js: clients/web/build.mjs $(console_packages) $(console_sources) \
		$(wildcard $(srcdir)/clients/typescript/src/*.ts)
	$(AM_V_GEN)node $(srcdir)/clients/web/build.mjs console

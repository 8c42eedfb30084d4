# What is installed beside the programs, and what the source tarball holds.

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = deploy/completion/sandbar.bash
zshcompletion_DATA = deploy/completion/_sandbar

# Each program writes its own page, from its table of commands or flags.
if !CROSS_COMPILING
man1_MANS = sandbar.1
if SERVER
man1_MANS += sandbard.1
endif
endif
DISTCLEANFILES = sandbar.1 sandbard.1

sandbar.1: sandbar$(EXEEXT)
	$(AM_V_GEN)./sandbar --man >$@.partial && mv $@.partial $@
sandbard.1: sandbard$(EXEEXT)
	$(AM_V_GEN)./sandbard --man >$@.partial && mv $@.partial $@

# Every file that git tracks, so no list can miss one. A tarball has their names in MANIFEST.
dist-hook:
	$(AM_V_at)if test -f $(srcdir)/MANIFEST; then cat $(srcdir)/MANIFEST; \
		else git -C $(srcdir) ls-files; fi >$(distdir)/MANIFEST
	$(AM_V_at)chmod -R u+w $(distdir)
	$(AM_V_at)tar -c -C $(srcdir) -T - <$(distdir)/MANIFEST | tar -x -C $(distdir)

if SERVER
# The installed programs find each other, and run a command in a sandbox.
installcheck-local:
	state=$$(mktemp -d) && unset SANDBAR_URL SANDBAR_TOKEN SANDBAR_TENANT && \
	export SANDBAR_STATE="$$state" SANDBAR_LISTEN=127.0.0.1:0 && \
	trap '"$(bindir)/sandbar" down; rm -rf "$$state"' EXIT && \
	test "$$("$(bindir)/sandbar" run -n -- pwd)" = /workspace
endif

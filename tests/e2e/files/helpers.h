/* What the tests of files share. */
#pragma once

#include "base/url.h"
#include "tests/support/cli.h"

#define FILES BOX "/files"

/* Starts a server and a sandbox, and runs shell text in it. */
static inline void start_box_with(const char *command)
{
	server_start();
	box_create();
	box_output(command);
}

static inline const char *encoded(const char *value)
{
	auto_buf struct buf out = {0};
	url_encode(&out, value);
	return text("%s", buf_text(&out));
}

/* The items' paths from /workspace on, each followed by a space. */
static inline const char *paths_of(struct reply *reply)
{
	auto_buf struct buf out = {0};
	size_t index;
	json_t *item;
	json_array_foreach (json_of(assert_status(reply, 200), "items"), index, item)
		buf_printf(&out, "%s ", json_get_text(item, "path", "") + strlen("/workspace/"));
	return text("%s", buf_text(&out));
}

/* The standard output of shell text on the host, where "$0" is the sandbar command. */
static inline const char *host_output(const char *script)
{
	return assert_exit(program_wait(shell_start(text("set -e; %s", script))), 0)->out;
}

/* Shell text that makes the directory "tree", with what an archive must keep. */
#define MAKE_TREE                                                                                  \
	"long=$(printf 'n%.0s' {1..150}); mkdir -p tree/{empty,locked,$long/$long}; cd tree; "     \
	"seq 100000 >big; : >nothing; echo run >tool; chmod 751 tool; echo in >locked/file; "      \
	"echo deep >$long/$long/$long; ln -s $long/$long/$long far; ln -s /nowhere dangling; "     \
	"for name in 'a b' caf\xc3\xa9 $'latin\\xe9' $'two\\nlines' -rf $long$'\\xff'; do "        \
	"echo \"$name\" >\"./$name\"; done; touch -hd '2001-02-03 04:05:06.789' big far empty; "   \
	"chmod 444 locked/file; chmod 555 locked; cd ..; "
/* Shell text that prints all that must be the same in a copy of a directory. */
#define DESCRIBE(directory)                                                                        \
	"cd " directory "; export LC_ALL=C; { find . -mindepth 1 -printf '%p %y %m %T@ %l\\n'; "   \
	"find . -type f -exec cksum {} +; } | sort | cat -v"

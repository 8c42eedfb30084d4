/* glob, grep and watch. */
#include "tests/e2e/files/helpers.h"

static struct reply *glob(const char *pattern, const char *options)
{
	return api_get(FILES "/glob?pattern=%s&%s", encoded(pattern), options);
}

static struct reply *grep(const char *pattern, const char *options)
{
	return api_get(FILES "/grep?pattern=%s&%s", encoded(pattern), options);
}

/* As grep -n prints them, but each followed by a space. */
static const char *lines_of(struct reply *reply)
{
	const char *lines = "";
	size_t index;
	json_t *item;
	json_array_foreach (json_of(assert_status(reply, 200), "items"), index, item)
		lines = text("%s%d%c%s ", lines, (int)json_get_int(item, "line", 0),
			     json_get_bool(item, "match") ? ':' : '-',
			     json_get_text(item, "text", "?"));
	return lines;
}

E2E(file_search, glob_knows_the_usual_patterns)
{
	start_box_with("mkdir -p src/deep out; echo out >.gitignore; ln -s . loop; "
		       "touch -d 2001-01-01 a.c '[x]' \xc3\xa9.h src/b.h src/deep/c.c out/o.c; "
		       "touch src/b.c");
	static const char *const cases[][2] = {
		{"*.c", "a.c src/b.c src/deep/c.c "},
		{"**/*.c", "a.c src/b.c src/deep/c.c "},
		{"./*.c", "a.c "},
		{"src/*.{c,h}", "src/b.c src/b.h "},
		{"{src/deep,none}/*", "src/deep/c.c "},
		{"{./a.c,./src/b.h}", "a.c src/b.h "},
		{"/workspace/src/**", "src/b.c src/b.h src/deep/c.c "},
		{"?.h", "src/b.h \xc3\xa9.h "},
		{"[!a-b].[[:lower:]]", "src/deep/c.c \xc3\xa9.h "},
		{"\\[x]", "[x] "},
		{"*/", "src src/deep "},
		{"out/*.c", "out/o.c "},
		{"missing/*.c", ""},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		check_text(cases[i][0], paths_of(glob(cases[i][0], "")), cases[i][1]);
	assert_text(paths_of(glob("o.c", "include_ignored")), "out/o.c ");
	struct reply *newest = glob("*.?", "sort=modified&limit=1");
	assert_text(paths_of(newest), "src/b.c ");
	require(bool_of(newest, "truncated") && !bool_of(glob("*.c", "limit=3"), "truncated"));
	assert_error(glob("*", "path=missing"), 404, "not_found", "missing");
	assert_error(glob(text_repeat("{a,b}", 30), ""), 400, "invalid_request", "braces");
}

E2E(file_search, ignores_what_git_ignores)
{
	start_box_with("true");
	static const char *const names[] = {"a", "b", "ab", "a.o", "b c"};
	static const char *const parts[] = {"a", "b",   "*",     "**",    "a*",
					    "?", "*.o", "[a-b]", "b\\ c", "*b"};
	struct random random = {7};
	auto_buf struct buf script = {0};
	for (int repository = 0; repository < 12; repository++) {
		buf_printf(&script, "git init -q r%d; cd r%d; mkdir -p {a,b}/{a,b}; ", repository,
			   repository);
		for (size_t i = 2; i < COUNT(names); i++)
			buf_printf(&script, "touch {.,a,b,{a,b}/{a,b}}/'%s'; ", names[i]);
		for (int rule = 0; rule < 7; rule++) {
			buf_printf(&script, "printf '%%s\\n' '%s%s",
				   random_below(&random, 3) ? "" : "!",
				   random_below(&random, 4) ? "" : "/");
			for (size_t left = random_below(&random, 3) + 1; left-- > 0;)
				buf_printf(&script, "%s%s",
					   parts[random_below(&random, COUNT(parts))],
					   left > 0 || random_below(&random, 5) == 0 ? "/" : "");
			buf_printf(&script, "' >>%s; ",
				   LIST(".gitignore", "a/.gitignore", "a/b/.gitignore",
					".git/info/exclude")[random_below(&random, 4)]);
		}
		buf_append_text(&script, "cd ..; ");
	}
	box_output(buf_text(&script));
	for (int repository = 0; repository < 12; repository++)
		assert_text(paths_of(glob("*", text("path=r%d", repository))),
			    box_output(text("cd r%d; git ls-files -o --exclude-standard | tr / "
					    "'\\1' | LC_ALL=C sort | "
					    "tr '\\1' / | sed 's|^|r%d/|' | tr '\\n' ' '",
					    repository, repository)));
}

E2E(file_search, grep_honours_nested_rules_and_skips_what_is_not_text)
{
	start_box_with("mkdir -p .git sub/build own/.git; printf '\\xef\\xbb\\xbf*.log "
		       "\\r\\nbuild/\\r\\n' >.gitignore; "
		       "echo '!keep.log' >sub/.gitignore; mkfifo pipe own/.gitignore; ln -s "
		       "/dev/zero zero; truncate -s 9G sparse; "
		       "echo hit | tee .git/x a.log a.c closed sub/{b.h,b.log,keep.log,build/x} "
		       "own/c.log; chmod 0 closed");
	struct reply *all = grep("hit", "");
	assert_text(paths_of(all), "a.c own/c.log sub/b.h sub/keep.log ");
	assert_number(int_of(all, "binary_files"), 1);
	assert_number(int_of(all, "unreadable"), 1);
	assert_text(paths_of(grep("hit", "path=sub")), "sub/b.h sub/keep.log ");
	assert_text(paths_of(grep("hit", "path=sub/build")), "sub/build/x ");
	assert_text(paths_of(grep("hit", "glob=x&include_ignored")), ".git/x sub/build/x ");
	assert_text(paths_of(grep("hit", "glob=!sub")), "a.c own/c.log ");
	assert_text(paths_of(api_get(FILES "/list?path=sub&skip_ignored")),
		    "sub/.gitignore sub/b.h sub/keep.log ");
	assert_error(grep("hit", "path=pipe"), 400, "invalid_request", "FIFO");
}

E2E(file_search, grep_gives_context_and_says_when_it_stopped)
{
	start_box_with("seq 12 >f; mkdir more; cd more; seq -f %0400g 5000 >wide; "
		       "{ head -c 20M /dev/zero | tr '\\0' a; echo needle; echo needle; } >long; "
		       "printf 'a%.0s' {1..60} >hard; echo ! >>hard");
	assert_text(lines_of(grep("^(1|4|11)$", "path=f&context=1")),
		    "1:1 2-2 3-3 4:4 5-5 10-10 11:11 12-12 ");
	assert_text(lines_of(grep("1.", "path=f&literal")), "");
	assert_number(int_of(grep("1", "path=f&files_only"), "items.0.count"), 4);
	require(!bool_of(grep("1", "path=f&limit=4"), "truncated"));
	struct reply *capped = grep("1", "path=f&limit=2");
	assert_text(lines_of(capped), "1:1 10:10 ");
	require(bool_of(capped, "truncated"));
	require(bool_of(grep("0", "path=more/wide&limit=10000"), "truncated"));
	assert_text(lines_of(grep("needle", "path=more/long")),
		    text("1:\xe2\x80\xa6%sneedle 2:needle ", text_repeat("a", 494)));
	assert_error(grep("f(", ""), 400, "invalid_request", "position 2");
	assert_error(grep("^(a+)+$", "path=more/hard"), 400, "invalid_request", "costs too much");
}

E2E(file_search, grep_reads_every_encoding)
{
	start_box_with("t='x\\r\\nCaf\xc3\xa9\\r\\n'; for e in UTF-8 LATIN1 UTF-16 UTF-16BE; do "
		       "printf $t | iconv -f UTF-8 -t $e >$e; done; "
		       "printf $t | tr -d '\\n' >mac; printf 'x\\nCaf\xc3\xa9' >unfinished");
	assert_text(lines_of(grep("^caf\xc3\x89$", "ignore_case")),
		    text_repeat("2:Caf\xc3\xa9 ", 6));
}

static struct raw *watch(const char *query)
{
	struct raw *stream = raw_connect();
	raw_send_head(stream, "GET", text(FILES "/watch?%s", query), "");
	assert_contains(raw_read_through(stream, "event: ready"), "text/event-stream");
	return stream;
}

/* Gives all that came before it too. */
static const char *await(struct raw *stream, const char *event, const char *path)
{
	return raw_read_through(stream,
				text("event: %s\ndata: {\"path\":\"/workspace/%s\"", event, path));
}

E2E(file_search, watch_follows_a_growing_tree)
{
	start_box_with("mkdir -p top/old; echo '*.o' >top/.gitignore");
	struct raw *stream = watch("path=top&recursive&skip_ignored");
	box_output("cd top; touch x.o; mkdir -p new/deep; touch new/deep/f");
	require(strstr(await(stream, "created", "top/new/deep/f"), "x.o") == NULL);
	api("PUT", FILES "?path=top/old/f", .body = "text");
	const char *seen = await(stream, "created", "top/old/f");
	require(strstr(seen, ".sandbar") == NULL && strstr(seen, "#") == NULL, "%s", seen);
	box_output("mv top/new top/moved");
	await(stream, "deleted", "top/new");
	await(stream, "created", "top/moved/deep/f");
	box_output("echo more >>top/moved/deep/f");
	await(stream, "modified", "top/moved/deep/f");
	box_output("rm -r top");
	await(stream, "deleted", "top");
	raw_read_through(stream, "\r\n0\r\n\r\n");
}

E2E(file_search, watch_keeps_to_a_file_and_ends_with_its_reader)
{
	start_box_with("touch f");
	struct raw *stream = watch("path=f");
	box_output("touch other; echo new >new; mv new f; echo more >>f");
	require(strstr(await(stream, "modified", "f"), "other") == NULL);
	raw_close(stream);
	wait_until(strstr(box_output("cat /proc/[0-9]*/comm; true"), "sandbar-job") == NULL);
}

E2E(file_search, watch_ends_also_when_inotify_does_not_tell)
{
	start_box_with("mkdir -p held above/top");
	box_start("p", "cd held; touch ../inside; sleep 600");
	box_output(GATE("inside"));
	struct raw *held = watch("path=held");
	struct raw *moved = watch("path=above/top");
	box_output("rmdir held; mkdir held; mv above away");
	await(held, "deleted", "held");
	await(moved, "deleted", "above/top");
	raw_read_through(held, "\r\n0\r\n\r\n");
}

E2E(file_search, watch_that_lags_still_sees_its_directory_go)
{
	start_box_with("mkdir -p top/{1..300}");
	struct raw *stream = watch("path=top&recursive&skip_ignored");
	/* Each change of the rules costs the watcher a walk, so it falls behind. */
	box_output("for i in {1..200}; do echo >>top/.gitignore; echo >>top/f; done; mv top away");
	require(strstr(raw_read_through(stream, "\r\n0\r\n\r\n"),
		       "deleted\ndata: {\"path\":\"/workspace/top\"") != NULL);
}

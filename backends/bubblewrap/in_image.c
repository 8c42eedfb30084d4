#include "backends/bubblewrap/in_image.h"

#include "backends/bubblewrap/arguments.h"
#include "backends/mounts/path.h"
#include "base/fd.h"

/* Beside the packages' own files, which therefore upgrade without a question. */
#define SSH_SETTINGS "/etc/ssh/ssh_config.d/sandbar.conf"
#define APT_SETTINGS "/etc/apt/apt.conf.d/00sandbar"

const struct interior image_interior = {
	.home = "/root",
	.search_path = "/root/.local/bin:" SYSTEM_PATH,
	.reserved = (const char *const[]){"/proc", "/dev", GUEST_INSIDE, "/etc/hosts",
					  "/etc/hostname", SSH_SETTINGS, APT_SETTINGS, NULL},
};

const struct share image_places[] = {
	{.kind = SHARE_DIRECTORY, .target = "/proc"},
	{.kind = SHARE_DIRECTORY, .target = "/dev"},
	{.kind = SHARE_DIRECTORY, .target = "/workspace"},
	{.kind = SHARE_DIRECTORY, .target = "/tmp"},
	{.kind = SHARE_FILE, .target = "/etc/hosts"},
	{.kind = SHARE_FILE, .target = "/etc/hostname"},
	{.kind = SHARE_FILE, .target = GUEST_INSIDE},
	{.kind = SHARE_DIRECTORY, .target = "/root"},
	{.target = NULL},
};

int in_image_create(const struct box *box, struct image *image, struct error *err)
{
	struct id_range ids;
	if (image_prepare(box, image, err) < 0 || root_create(box, &ids, err) < 0)
		return -1;
	return identity_create_with(box->directory, &ids, err);
}

int in_image_open(const struct box *box, struct root *root, struct identity *identity,
		  struct error *err)
{
	auto_image struct image image = {0};
	if (image_prepare(box, &image, err) < 0 || root_open(box, &image, root, err) < 0)
		return -1;
	identity->root = root;
	identity->uid = root->ids.uid;
	return 0;
}

int in_image_add_settings(const struct box *box, const struct root *root, struct shares *shares,
			  struct error *err)
{
	auto_image struct image image = {0};
	if (image_prepare(box, &image, err) < 0)
		return -1;
	const char *name;
	const json_t *value;
	json_object_foreach (image.environment, name, value)
		shares_set_variable(shares, name, json_string_value(value));
	shares_add(shares, SHARE_LINK, SSH_SETTINGS, GUEST_SSH_CONFIG, -1);
	/* With one uid, there is no other user for apt to download as. */
	auto_fd int apt = root->ids.count == 1 ? path_pin(root->fd, "etc/apt") : -1;
	if (apt >= 0)
		shares_add(shares, SHARE_TEXT, APT_SETTINGS, "APT::Sandbox::User \"root\";\n", -1);
	return 0;
}

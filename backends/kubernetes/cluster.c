#include "backends/kubernetes/cluster.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/kubernetes/kubeconfig.h"
#include "backends/options.h"
#include "base/clock.h"
#include "base/map.h"

/* {context?, namespace} */
#define BOX_PIN "cluster"

static struct cluster *intern(const char *kubeconfig, const json_t *place)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct map clusters;
	auto_buf struct buf key = {0};
	buf_append_text(&key, kubeconfig != NULL ? kubeconfig : "");
	json_append_sorted(&key, place);
	pthread_mutex_lock(&lock);
	struct cluster *cluster = map_get(&clusters, key.data, key.length);
	if (cluster == NULL) {
		cluster = mem_alloc(sizeof *cluster);
		cluster->kubeconfig = mem_strdup(kubeconfig);
		cluster->context = mem_strdup(json_get_text(place, "context", NULL));
		cluster->namespace = mem_strdup(json_get_text(place, "namespace", ""));
		pthread_mutex_init(&cluster->lock, NULL);
		map_put(&clusters, key.data, key.length, cluster);
	}
	pthread_mutex_unlock(&lock);
	return cluster;
}

static json_t *place_of(const char *context, const char *namespace)
{
	return json_pack("{s:s*, s:s}", "context", context, "namespace", namespace);
}

static json_t *choose_place(const json_t *definition, struct error *err)
{
	auto_json json_t *config = kubeconfig_read(option_or(definition, "kubeconfig", NULL),
						   option_or(definition, "context", NULL), err);
	if (config == NULL)
		return NULL;
	const char *usual = json_get_text(config, "namespace", "");
	return place_of(json_get_text(config, "context", NULL),
			option_or(definition, "namespace", usual[0] != '\0' ? usual : "default"));
}

struct cluster *cluster_of(const struct box *box, struct error *err)
{
	bool is_pinned = cluster_is_pinned(box);
	auto_json json_t *place =
		is_pinned ? box_read_json(box, BOX_PIN, err) : choose_place(box->definition, err);
	if (place != NULL)
		return intern(option_or(box->definition, "kubeconfig", NULL), place);
	err->code = is_pinned ? E_UNAVAILABLE : E_INVALID;
	return NULL;
}

struct login *cluster_login(struct cluster *cluster, struct error *err)
{
	pthread_mutex_lock(&cluster->lock);
	if (cluster->login == NULL || clock_wall_ms() >= cluster->login->stale_at_ms) {
		login_release(&cluster->login);
		auto_json json_t *config =
			kubeconfig_read(cluster->kubeconfig, cluster->context, err);
		cluster->login = config != NULL ? login_new(config, err) : NULL;
	}
	struct login *login = cluster->login;
	if (login != NULL)
		login->references++;
	pthread_mutex_unlock(&cluster->lock);
	return login;
}

void cluster_discard_login(struct cluster *cluster, const struct login *login)
{
	pthread_mutex_lock(&cluster->lock);
	if (cluster->login == login)
		login_release(&cluster->login);
	pthread_mutex_unlock(&cluster->lock);
}

int cluster_pin(const struct box *box, const struct cluster *cluster, struct error *err)
{
	auto_json json_t *place = place_of(cluster->context, cluster->namespace);
	return box_write_json(box, BOX_PIN, place, err);
}

int cluster_unpin(const struct box *box, struct error *err)
{
	return box_entry_remove(box, BOX_PIN, err);
}

bool cluster_is_pinned(const struct box *box)
{
	return box_is_marked(box, BOX_PIN);
}

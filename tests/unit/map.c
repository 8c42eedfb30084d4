#include "base/map.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

Test(map, agrees_with_an_array)
{
	struct random random = {1};
	struct map map = {0};
	char values[8];
	char *model[200] = {0};
	size_t count = 0;
	for (int step = 0; step < 20000; step++) {
		size_t key = random_below(&random, COUNT(model));
		require(map_get(&map, NUMBER_KEY(key)) == model[key]);
		count -= model[key] != NULL;
		model[key] = random_below(&random, 3) ? &values[random_below(&random, 8)] : NULL;
		count += model[key] != NULL;
		if (model[key] != NULL)
			map_put(&map, NUMBER_KEY(key), model[key]);
		else
			map_remove(&map, NUMBER_KEY(key));
		assert_number(map.count, count);
	}
	for (size_t key = 0; key < COUNT(model); key++)
		map_remove(&map, NUMBER_KEY(key));
	require(map.count == 0 && map.root == NULL);
}

Test(map, copies_keys_and_tells_prefixes_apart)
{
	struct map map = {0};
	char key[] = "ab";
	int values[3];
	for (size_t length = 0; length < COUNT(values); length++)
		map_put(&map, key, length, &values[length]);
	key[0] = 'x';
	for (size_t length = 0; length < COUNT(values); length++) {
		require(map_get(&map, "ab", length) == &values[length]);
		map_remove(&map, "ab", length);
	}
	assert_number(map.count, 0);
}

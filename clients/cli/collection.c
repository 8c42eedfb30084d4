#include "clients/cli/collection.h"

#include "clients/cli/display.h"

#include <string.h>

int collection_run(const struct collection *collection, const struct arguments *arguments,
		   struct endpoint *endpoint, struct error *err)
{
	static const char *const methods[][2] = {{"show", "GET"}, {"set", "PUT"}, {"rm", "DELETE"}};
	const char *verb = arguments->operand_count > 0 ? arguments->operands[0] : "ls";
	if (strcmp(verb, "ls") == 0 && arguments->operand_count < 2)
		return collection->list(arguments, endpoint, err);
	struct api_request request = {0};
	for (size_t i = 0; i < COUNT(methods); i++)
		if (strcmp(verb, methods[i][0]) == 0)
			request.method = methods[i][1];
	if (request.method == NULL || arguments->operand_count < 2)
		usage_error(arguments, "%s", collection->usage);

	auto_free char *path = mem_printf("%s/%s", collection->path,
					  argument_id(arguments, arguments->operands[1]));
	auto_json json_t *body = NULL;
	if (strcmp(verb, "set") == 0 &&
	    (body = collection->describe(arguments, endpoint, path, err)) == NULL)
		return -1;
	request.path = path;
	request.body = body;
	auto_json json_t *result = api_call(endpoint, &request, err);
	if (result == NULL)
		return -1;
	if (strcmp(verb, "show") == 0 || option_given(arguments, "json"))
		display_json(result);
	return EXIT_SUCCESS;
}

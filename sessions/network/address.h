/* IP addresses, all held as IPv6: an IPv4 one is mapped. Nothing here touches the network. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* Takes only the strict forms, so "127.1" is not an address. */
bool address_parse(const char *text, struct in6_addr *address);
struct in6_addr address_of_socket(const struct sockaddr *socket);
const char *address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);
/* NULL for the public internet, else "loopback", "private", "link-local" or "reserved". */
const char *address_class(const struct in6_addr *address);

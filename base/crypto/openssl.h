/* OpenSSL, for code that the sandbar command links. Loading it takes a third of a short command's
 * time, and few commands need it, so it is loaded at the first call. A function that is missing
 * from the list below fails that command's link. A build without the server links it as usual,
 * since only Linux is sure to find it by name. */
#pragma once

/* EVP looks an algorithm up on each use, which costs more than hashing an audit event. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#ifdef WITH_SERVER
/* Remembers the address in `known`. Exits if the library is not installed. */
void *openssl_function(const char *name, void *_Atomic *known);

#define ON_DEMAND(name)                                                                            \
	({                                                                                         \
		static void *_Atomic known;                                                        \
		(__typeof__(name) *)openssl_function(#name, &known);                               \
	})

#define BIO_clear_flags ON_DEMAND(BIO_clear_flags)
#define BIO_get_data ON_DEMAND(BIO_get_data)
#define BIO_meth_new ON_DEMAND(BIO_meth_new)
#define BIO_meth_set_ctrl ON_DEMAND(BIO_meth_set_ctrl)
#define BIO_meth_set_read_ex ON_DEMAND(BIO_meth_set_read_ex)
#define BIO_meth_set_write_ex ON_DEMAND(BIO_meth_set_write_ex)
#define BIO_new ON_DEMAND(BIO_new)
#define BIO_set_data ON_DEMAND(BIO_set_data)
#define BIO_set_flags ON_DEMAND(BIO_set_flags)
#define CRYPTO_THREAD_run_once ON_DEMAND(CRYPTO_THREAD_run_once)
#define ERR_clear_error ON_DEMAND(ERR_clear_error)
#define ERR_peek_error ON_DEMAND(ERR_peek_error)
#define ERR_reason_error_string ON_DEMAND(ERR_reason_error_string)
#define EVP_DigestFinal_ex ON_DEMAND(EVP_DigestFinal_ex)
#define EVP_DigestInit_ex ON_DEMAND(EVP_DigestInit_ex)
#define EVP_DigestUpdate ON_DEMAND(EVP_DigestUpdate)
#define EVP_MD_CTX_free ON_DEMAND(EVP_MD_CTX_free)
#define EVP_MD_CTX_new ON_DEMAND(EVP_MD_CTX_new)
#define EVP_sha1 ON_DEMAND(EVP_sha1)
#define SHA256 ON_DEMAND(SHA256)
#define SHA256_Final ON_DEMAND(SHA256_Final)
#define SHA256_Init ON_DEMAND(SHA256_Init)
#define SHA256_Update ON_DEMAND(SHA256_Update)
#define SSL_CTX_check_private_key ON_DEMAND(SSL_CTX_check_private_key)
#define SSL_CTX_ctrl ON_DEMAND(SSL_CTX_ctrl)
#define SSL_CTX_free ON_DEMAND(SSL_CTX_free)
#define SSL_CTX_load_verify_locations ON_DEMAND(SSL_CTX_load_verify_locations)
#define SSL_CTX_new ON_DEMAND(SSL_CTX_new)
#define SSL_CTX_set_alpn_select_cb ON_DEMAND(SSL_CTX_set_alpn_select_cb)
#define SSL_CTX_set_cipher_list ON_DEMAND(SSL_CTX_set_cipher_list)
#define SSL_CTX_set_default_passwd_cb ON_DEMAND(SSL_CTX_set_default_passwd_cb)
#define SSL_CTX_set_default_passwd_cb_userdata ON_DEMAND(SSL_CTX_set_default_passwd_cb_userdata)
#define SSL_CTX_set_default_verify_dir ON_DEMAND(SSL_CTX_set_default_verify_dir)
#define SSL_CTX_set_default_verify_paths ON_DEMAND(SSL_CTX_set_default_verify_paths)
#define SSL_CTX_set_num_tickets ON_DEMAND(SSL_CTX_set_num_tickets)
#define SSL_CTX_set_options ON_DEMAND(SSL_CTX_set_options)
#define SSL_CTX_set_verify ON_DEMAND(SSL_CTX_set_verify)
#define SSL_CTX_use_PrivateKey_file ON_DEMAND(SSL_CTX_use_PrivateKey_file)
#define SSL_CTX_use_certificate_chain_file ON_DEMAND(SSL_CTX_use_certificate_chain_file)
#define SSL_connect ON_DEMAND(SSL_connect)
#define SSL_ctrl ON_DEMAND(SSL_ctrl)
#define SSL_do_handshake ON_DEMAND(SSL_do_handshake)
#define SSL_free ON_DEMAND(SSL_free)
#define SSL_get0_param ON_DEMAND(SSL_get0_param)
#define SSL_get_error ON_DEMAND(SSL_get_error)
#define SSL_get_servername ON_DEMAND(SSL_get_servername)
#define SSL_get_shutdown ON_DEMAND(SSL_get_shutdown)
#define SSL_get_verify_result ON_DEMAND(SSL_get_verify_result)
#define SSL_new ON_DEMAND(SSL_new)
#define SSL_read ON_DEMAND(SSL_read)
#define SSL_select_next_proto ON_DEMAND(SSL_select_next_proto)
#define SSL_set1_host ON_DEMAND(SSL_set1_host)
#define SSL_set_accept_state ON_DEMAND(SSL_set_accept_state)
#define SSL_set_bio ON_DEMAND(SSL_set_bio)
#define SSL_shutdown ON_DEMAND(SSL_shutdown)
#define SSL_use_cert_and_key ON_DEMAND(SSL_use_cert_and_key)
#define SSL_write_ex ON_DEMAND(SSL_write_ex)
#define TLS_client_method ON_DEMAND(TLS_client_method)
#define TLS_server_method ON_DEMAND(TLS_server_method)
#define X509_VERIFY_PARAM_set1_ip_asc ON_DEMAND(X509_VERIFY_PARAM_set1_ip_asc)
#define X509_VERIFY_PARAM_set_hostflags ON_DEMAND(X509_VERIFY_PARAM_set_hostflags)
#define X509_get_default_cert_dir ON_DEMAND(X509_get_default_cert_dir)
#define X509_get_default_cert_dir_env ON_DEMAND(X509_get_default_cert_dir_env)
#define X509_get_default_cert_file_env ON_DEMAND(X509_get_default_cert_file_env)
#define X509_verify_cert_error_string ON_DEMAND(X509_verify_cert_error_string)
#endif

/* The part of MariaDB Connector/C that we look up on first use. Nothing links to these names.
 * Compiled after the real <mysql.h>, any mismatch is an error. */
#ifndef BG_CATALOG_DATABASE_MARIADB_API_H
#define BG_CATALOG_DATABASE_MARIADB_API_H

#ifndef MARIADB_PACKAGE_VERSION
enum mysql_option {
    MYSQL_OPT_CONNECT_TIMEOUT = 0,
    MYSQL_SET_CHARSET_NAME = 7,
    MYSQL_OPT_LOCAL_INFILE = 8,
    MYSQL_OPT_PROTOCOL = 9,
    MYSQL_OPT_READ_TIMEOUT = 11,
    MYSQL_OPT_WRITE_TIMEOUT = 12,
    MYSQL_OPT_SSL_VERIFY_SERVER_CERT = 21,
    MYSQL_OPT_SSL_KEY = 25,
    MYSQL_OPT_SSL_CERT = 26,
    MYSQL_OPT_SSL_CA = 27,
    MYSQL_OPT_SSL_ENFORCE = 38,
};
enum mysql_protocol_type {
    MYSQL_PROTOCOL_TCP = 1,
    MYSQL_PROTOCOL_SOCKET = 2,
};
#define CLIENT_FOUND_ROWS 2
#endif
_Static_assert(MYSQL_OPT_CONNECT_TIMEOUT == 0 && MYSQL_SET_CHARSET_NAME == 7 && MYSQL_OPT_LOCAL_INFILE == 8 &&
                   MYSQL_OPT_PROTOCOL == 9 && MYSQL_OPT_READ_TIMEOUT == 11 && MYSQL_OPT_WRITE_TIMEOUT == 12,
               "the connector's options");
_Static_assert(MYSQL_OPT_SSL_VERIFY_SERVER_CERT == 21 && MYSQL_OPT_SSL_KEY == 25 &&
                   MYSQL_OPT_SSL_CERT == 26 && MYSQL_OPT_SSL_CA == 27 && MYSQL_OPT_SSL_ENFORCE == 38,
               "the connector's options for TLS");
_Static_assert(MYSQL_PROTOCOL_TCP == 1 && MYSQL_PROTOCOL_SOCKET == 2 && CLIENT_FOUND_ROWS == 2,
               "the connector's constants");

typedef struct st_mysql MYSQL;
typedef struct st_mysql_res MYSQL_RES;

int mysql_server_init(int count, char **arguments, char **groups);
MYSQL *mysql_init(MYSQL *connection);
int mysql_options(MYSQL *connection, enum mysql_option option, const void *value);
MYSQL *mysql_real_connect(MYSQL *connection, const char *host, const char *user, const char *password,
                          const char *database, unsigned int port, const char *socket, unsigned long flags);
void mysql_close(MYSQL *connection);
const char *mysql_get_ssl_cipher(MYSQL *connection);
char *mysql_get_server_info(MYSQL *connection);
unsigned long mysql_get_server_version(MYSQL *connection);
unsigned int mysql_errno(MYSQL *connection);
const char *mysql_error(MYSQL *connection);
int mysql_real_query(MYSQL *connection, const char *statement, unsigned long size);
MYSQL_RES *mysql_store_result(MYSQL *connection);
unsigned int mysql_field_count(MYSQL *connection);
unsigned long long mysql_affected_rows(MYSQL *connection);
char **mysql_fetch_row(MYSQL_RES *result);
void mysql_free_result(MYSQL_RES *result);

#endif

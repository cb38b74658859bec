/* The part of libpq that we look up on first use. Nothing links to these names.
 * Compiled after the real <libpq-fe.h>, any mismatch is an error. */
#ifndef BG_CATALOG_DATABASE_PQ_API_H
#define BG_CATALOG_DATABASE_PQ_API_H

#ifndef LIBPQ_FE_H
typedef enum {
    CONNECTION_OK
} ConnStatusType;
typedef enum {
    PGRES_COMMAND_OK = 1,
    PGRES_TUPLES_OK = 2
} ExecStatusType;
#define PG_DIAG_SQLSTATE 'C'
#define PG_DIAG_MESSAGE_PRIMARY 'M'
#endif
_Static_assert(CONNECTION_OK == 0 && PGRES_COMMAND_OK == 1 && PGRES_TUPLES_OK == 2, "libpq's successes");
_Static_assert(PG_DIAG_SQLSTATE == 'C' && PG_DIAG_MESSAGE_PRIMARY == 'M', "libpq's fields of an error");

typedef unsigned int Oid;
typedef struct pg_conn PGconn;
typedef struct pg_result PGresult;
typedef void (*PQnoticeProcessor)(void *context, const char *message);

PGconn *PQconnectdbParams(const char *const *keywords, const char *const *values, int expands_name);
void PQfinish(PGconn *connection);
ConnStatusType PQstatus(const PGconn *connection);
char *PQerrorMessage(const PGconn *connection);
PQnoticeProcessor PQsetNoticeProcessor(PGconn *connection, PQnoticeProcessor processor, void *context);
int PQsocket(const PGconn *connection);
int PQsendQuery(PGconn *connection, const char *statements);
int PQsendQueryParams(PGconn *connection, const char *statement, int count, const Oid *types,
                      const char *const *values, const int *sizes, const int *formats, int result_format);
int PQconsumeInput(PGconn *connection);
int PQisBusy(PGconn *connection);
PGresult *PQgetResult(PGconn *connection);
ExecStatusType PQresultStatus(const PGresult *result);
char *PQresultErrorField(const PGresult *result, int field);
int PQntuples(const PGresult *result);
int PQnfields(const PGresult *result);
char *PQgetvalue(const PGresult *result, int row, int column);
char *PQcmdTuples(PGresult *result);
void PQclear(PGresult *result);

#endif

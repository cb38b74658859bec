/* Field ids and constants of hive_metastore.thrift. */
#ifndef BG_CATALOG_HIVE_FIELDS_H
#define BG_CATALOG_HIVE_FIELDS_H

/* A method's arguments count from 1, and its result is field 0 of the reply. */
enum {
    HIVE_RESULT = 0,
    HIVE_FIRST = 1,
    HIVE_SECOND = 2,
    HIVE_THIRD = 3,
    HIVE_FOURTH = 4
};

/* Of a struct that only wraps a value: an exception's message, a lock's id, a result's table or list. */
enum {
    HIVE_CONTENT = 1
};

enum {
    DATABASE_NAME = 1,
    DATABASE_DESCRIPTION = 2,
    DATABASE_LOCATION = 3,
    DATABASE_PARAMETERS = 4,
    DATABASE_OWNER = 6,
    DATABASE_OWNER_TYPE = 7
};

enum {
    TABLE_NAME = 1,
    TABLE_DATABASE = 2,
    TABLE_OWNER = 3,
    TABLE_CREATE_TIME = 4,
    TABLE_ACCESS_TIME = 5,
    TABLE_RETENTION = 6,
    TABLE_STORAGE = 7,
    TABLE_PARTITION_KEYS = 8,
    TABLE_PARAMETERS = 9,
    TABLE_TYPE = 12
};

enum {
    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION = 2,
    STORAGE_INPUT_FORMAT = 3,
    STORAGE_OUTPUT_FORMAT = 4,
    STORAGE_SERDE = 7
};

enum {
    SERDE_LIBRARY = 2,
    SERDE_PARAMETERS = 3
};

enum {
    COLUMN_NAME = 1,
    COLUMN_TYPE = 2,
    COLUMN_COMMENT = 3
};

/* Of the requests for a table, for several, and for a table's locks. */
enum {
    REQUEST_DATABASE = 1,
    REQUEST_TABLE = 2,
    REQUEST_CAPABILITIES = 3
};

enum {
    LOCK_COMPONENTS = 1,
    LOCK_USER = 3,
    LOCK_HOST = 4,
    LOCK_AGENT = 5
};

enum {
    COMPONENT_TYPE = 1,
    COMPONENT_LEVEL = 2,
    COMPONENT_DATABASE = 3,
    COMPONENT_TABLE = 4
};

enum {
    LOCK_REPLY_ID = 1,
    LOCK_REPLY_STATE = 2,
    SHOWN_LOCK_ID = 1,
    SHOWN_LOCK_AGENT = 13
};

enum {
    LOCK_TYPE_EXCLUSIVE = 3,
    LOCK_LEVEL_TABLE = 2,
    LOCK_STATE_ACQUIRED = 1,
    LOCK_STATE_WAITING = 2,
    PRINCIPAL_USER = 1,
    CAPABILITY_INSERT_ONLY_TABLES = 2
};

#endif

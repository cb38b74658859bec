#include "catalog/sql/query.h"

#include "base/text.h"

#define MOST_ARGUMENTS 5

bergy_status bg_sql_prepare(bg_session *session, const bg_name *name, bg_sql_query *subject,
                            bergy_error *error) {
    for (size_t i = 0; i < name->level_count; i++) {
        if (strchr(name->levels[i], '.')) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "a SQL catalog cannot hold the namespace level '%s', which has a dot",
                           name->levels[i]);
        }
    }
    bg_buffer dotted = {0};
    for (size_t i = 0; i < name->level_count; i++) {
        bg_buffer_append(&dotted, ".", i > 0);
        bg_buffer_append_text(&dotted, name->levels[i]);
    }
    *subject = (bg_sql_query){(bg_sql_session *)session, name,
                              bg_buffer_move_to_arena(&dotted, &session->arena), .error = error};
    BG_TRY_ALLOC(subject->namespace_name, error);
    return BERGY_OK;
}

bergy_status bg_sql_run(bg_sql_query *subject, const char *statement, const char *third, const char *fourth,
                        const char *fifth) {
    bg_session *session = &subject->sql->session;
    const char *const arguments[MOST_ARGUMENTS] = {session->catalog->name, subject->namespace_name, third,
                                                   fourth, fifth};
    subject->cells = (bergy_names){0};
    const bergy_status status = subject->sql->run(subject->sql, statement, arguments, MOST_ARGUMENTS,
                                                  &subject->cells, subject->error);
    bg_arena_absorb(&session->arena, &subject->cells.arena);
    return status;
}

bergy_status bg_sql_begin_transaction(bg_sql_session *sql, bergy_error *error) {
    if (!sql->is_in_transaction) {
        BG_TRY(sql->run(sql, sql->dialect->begin, NULL, 0, NULL, error));
        sql->is_in_transaction = true;
    }
    return BERGY_OK;
}

bergy_status bg_sql_lock_names(bg_sql_session *sql, bergy_error *error) {
    BG_TRY(bg_sql_begin_transaction(sql, error));
    if (!sql->dialect->lock_names || sql->has_locked_names) {
        return BERGY_OK;
    }
    bergy_names answer = {0};
    const bergy_status status = sql->run(sql, sql->dialect->lock_names, NULL, 0, &answer, error);
    sql->has_locked_names = answer.count == 1 && bg_text_equal(answer.items[0], "1");
    bg_arena_release(&answer.arena);
    BG_TRY(status);
    return sql->has_locked_names
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED, "timed out while another writer held the catalog's lock");
}

bergy_status bg_sql_end_change(bg_sql_session *sql, bergy_status status, bergy_error *error) {
    if (status == BERGY_OK) {
        status = sql->run(sql, BG_SQL_COMMIT, NULL, 0, NULL, error);
    }
    if (status != BERGY_OK) {
        /* A lost race is run again in this session, which cannot be while its transaction stays open. */
        const bool is_lost_race = status == BERGY_COMMIT_CONFLICT || status == BERGY_TABLE_EXISTS;
        const bergy_status undone = sql->run(sql, "ROLLBACK", NULL, 0, NULL, is_lost_race ? error : NULL);
        status = is_lost_race && undone != BERGY_OK ? undone : status;
    }
    if (sql->has_locked_names && sql->dialect->unlock_names) {
        (void)sql->run(sql, sql->dialect->unlock_names, NULL, 0, NULL, NULL);
    }
    sql->has_locked_names = false;
    sql->is_in_transaction = false;
    return status;
}

bergy_status bg_sql_prepare_change(bg_session *session, const bg_name *name, bg_sql_query *subject,
                                   bergy_error *error) {
    BG_TRY(bg_sql_prepare(session, name, subject, error));
    return bg_sql_lock_names(subject->sql, error);
}

#include "expr/expr.h"

const bg_expr *bg_expr_constant(bool value) {
    static const bg_expr always = {BG_EXPR_TRUE};
    static const bg_expr never = {BG_EXPR_FALSE};
    return value ? &always : &never;
}

bg_match bg_expr_judge(const bg_expr *expr, bg_predicate_judge judge, void *context) {
    if (expr->kind == BG_EXPR_PREDICATE) {
        return judge(context, expr);
    }

    /* A constant is an AND or an OR of nothing. */
    const bool needs_all = expr->kind == BG_EXPR_AND || expr->kind == BG_EXPR_TRUE;
    const bg_match decisive = needs_all ? BG_MATCH_NONE : BG_MATCH_ALL;
    bg_match verdict = needs_all ? BG_MATCH_ALL : BG_MATCH_NONE;
    for (size_t i = 0; i < expr->term_count && verdict != decisive; i++) {
        const bg_match term = bg_expr_judge(expr->terms[i], judge, context);
        verdict = needs_all ? BG_MIN(verdict, term) : BG_MAX(verdict, term);
    }
    return verdict;
}

const bg_expr *bg_expr_combine(bg_expr_kind kind, const bg_expr **terms, size_t count, bg_arena *arena) {
    const bg_expr_kind neutral = kind == BG_EXPR_AND ? BG_EXPR_TRUE : BG_EXPR_FALSE;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!terms[i] || (terms[i]->kind <= BG_EXPR_FALSE && terms[i]->kind != neutral)) {
            return terms[i];
        }
        if (terms[i]->kind != neutral) {
            terms[kept++] = terms[i];
        }
    }
    if (kept <= 1) {
        return kept ? terms[0] : bg_expr_constant(neutral == BG_EXPR_TRUE);
    }

    const bg_expr combined = {.kind = kind, .terms = terms, .term_count = kept};
    return bg_arena_copy(arena, &combined, sizeof combined);
}

const bg_expr *bg_expr_reduce(const bg_expr *expr, bg_predicate_judge judge, void *context, bg_arena *arena) {
    if (expr->kind == BG_EXPR_PREDICATE) {
        const bg_match match = judge(context, expr);
        return match == BG_MATCH_SOME ? expr : bg_expr_constant(match == BG_MATCH_ALL);
    }

    /* Nothing is allocated until a term changes. */
    const bg_expr_kind decisive = expr->kind == BG_EXPR_AND ? BG_EXPR_FALSE : BG_EXPR_TRUE;
    const bg_expr **terms = NULL;
    for (size_t i = 0; i < expr->term_count; i++) {
        const bg_expr *term = bg_expr_reduce(expr->terms[i], judge, context, arena);
        if (!term || term->kind == decisive) {
            return term;
        }
        if (term == expr->terms[i]) {
            continue;
        }
        terms = terms ? terms : bg_arena_copy(arena, expr->terms, expr->term_count * sizeof(bg_expr *));
        if (!terms) {
            return NULL;
        }
        terms[i] = term;
    }
    return terms ? bg_expr_combine(expr->kind, terms, expr->term_count, arena) : expr;
}

void bg_expr_visit(const bg_expr *expr, void (*visit)(void *context, const bg_expr *predicate),
                   void *context) {
    if (expr->kind == BG_EXPR_PREDICATE) {
        visit(context, expr);
    }
    for (size_t i = 0; i < expr->term_count; i++) {
        bg_expr_visit(expr->terms[i], visit, context);
    }
}

/* HOLDFAST_STATS=1: where native code was left, why, and how often. */

#include "runtime.h"

#include <inttypes.h>
#include <mruby/debug.h>
#include <stdio.h>
#include <stdlib.h>

/* Names are kept as text, since the report outlives the symbols. */
struct hf_exit_count {
  uint64_t count;
  uint32_t reasons;
  char *place;
};

static const char *const reason_texts[] = {
#define EXIT_REASON(id, text) text,
#include "exit_reasons.def"
};

/* Exits are further apart than this in the table, so each has its own count. */
enum { EXIT_WORDS = sizeof(hf_exit) / sizeof(uint32_t), PLACE_SIZE = 512 };

static size_t count_limit(const hf_unit *unit) {
  return unit->program->table_size / EXIT_WORDS + 1;
}

static char *describe_place(mrb_state *mrb, const mrb_callinfo *ci,
                            bool inside_call) {
  const mrb_irep *irep = ci->proc->body.irep;
  const uint32_t pc = (uint32_t)(ci->pc - irep->iseq) - inside_call;
  const char *file = mrb_debug_get_filename(mrb, irep, pc);
  char *place = malloc(PLACE_SIZE);
  if (!place)
    return NULL;
  const int length = file ? snprintf(place, PLACE_SIZE, "%.400s:%d", file,
                                     mrb_debug_get_line(mrb, irep, pc))
                          : snprintf(place, PLACE_SIZE, "(no line)");
  if (ci->mid)
    snprintf(place + length, PLACE_SIZE - length, ":in %s",
             mrb_sym_name(mrb, ci->mid));
  return place;
}

void hf_count_exit(hf_unit *unit, const hf_exit *exit, const mrb_callinfo *ci,
                   uint32_t reasons) {
  if (!unit->exit_counts)
    unit->exit_counts = calloc(count_limit(unit), sizeof *unit->exit_counts);
  if (!unit->exit_counts)
    return;
  struct hf_exit_count *entry =
      &unit->exit_counts[((const uint32_t *)exit - unit->table) / EXIT_WORDS];
  if (!entry->count++)
    entry->place = describe_place(unit->mrb, ci, exit->reasons == HF_EXIT_CALL);
  entry->reasons |= reasons;
}

static int most_frequent_first(const void *left, const void *right) {
  const struct hf_exit_count *a = left, *b = right;
  return (a->count < b->count) - (a->count > b->count);
}

/* One line of Ruby may have been compiled into several functions. */
static void merge_equal_places(struct hf_exit_count *counts, size_t limit) {
  for (size_t i = 0; i < limit && counts[i].count; ++i)
    for (size_t j = 0; j < i && counts[i].place; ++j)
      if (counts[j].place && counts[j].reasons == counts[i].reasons &&
          !strcmp(counts[j].place, counts[i].place)) {
        counts[j].count += counts[i].count;
        free(counts[i].place);
        counts[i] = (struct hf_exit_count){0};
      }
}

void hf_report_exits(hf_unit *unit) {
  struct hf_exit_count *counts = unit->exit_counts;
  if (!counts)
    return;
  qsort(counts, count_limit(unit), sizeof *counts, most_frequent_first);
  merge_equal_places(counts, count_limit(unit));
  qsort(counts, count_limit(unit), sizeof *counts, most_frequent_first);
  for (size_t i = 0; i < count_limit(unit) && counts[i].count; ++i) {
    fprintf(stderr, "holdfast: %10" PRIu64 " x %s", counts[i].count,
            counts[i].place ? counts[i].place : "?");
    const char *separator = ": ";
    for (uint32_t left = counts[i].reasons; left; left &= left - 1) {
      fprintf(stderr, "%s%s", separator, reason_texts[__builtin_ctz(left)]);
      separator = ", or ";
    }
    fputc('\n', stderr);
    free(counts[i].place);
  }
  free(counts);
}

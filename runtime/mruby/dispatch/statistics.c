/* HOLDFAST_STATS=1: where native code was left, why, and how often. With 2,
 * also how often it was entered, and which C functions it called. */

#include "dispatch/dispatch.h"

#include <inttypes.h>
#include <mruby/debug.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 1 << 10, TEXT_SIZE = 512 };

/* Names are kept as text, since the report outlives the symbols. */
typedef struct tally {
  struct tally *next;
  const void *where; /* The pc of an exit. */
  mrb_sym mid;
  uint32_t reasons; /* 0 for a call. */
  uint64_t count;
  char text[TEXT_SIZE];
} tally;

struct hf_statistics {
  bool is_detailed;
  uint64_t entries, exits;
  size_t count;
  tally *buckets[BUCKETS];
};

static const char *const reason_texts[] = {
#define EXIT_REASON(id, text) text,
#include "abi/exit_reasons.def"
};

void hf_start_statistics(hf_dispatch_state *state) {
  const char *level = getenv("HOLDFAST_STATS");
  if (level && *level && *level != '0' &&
      (state->statistics = calloc(1, sizeof *state->statistics)))
    state->statistics->is_detailed = *level == '2';
}

/* Counts an event. Returns its tally if that is new, and needs a text. */
static tally *count(struct hf_statistics *all, const void *where, mrb_sym mid,
                    uint32_t reasons) {
  tally **place =
      &all->buckets[(((uintptr_t)where ^ mid) * HF_GOLDEN_RATIO >> 40) %
                    BUCKETS];
  for (; *place; place = &(*place)->next)
    if ((*place)->where == where && (*place)->mid == mid &&
        (*place)->reasons == reasons) {
      ++(*place)->count;
      return NULL;
    }
  if ((*place = malloc(sizeof **place))) {
    **place =
        (tally){.where = where, .mid = mid, .reasons = reasons, .count = 1};
    ++all->count;
  }
  return *place;
}

void hf_count_entry(hf_dispatch_state *state) { ++state->statistics->entries; }

void hf_count_call(hf_dispatch_state *state, const mrb_callinfo *ci) {
  tally *first = state->statistics->is_detailed
                     ? count(state->statistics, NULL, ci->mid, 0)
                     : NULL;
  if (first)
    snprintf(first->text, TEXT_SIZE, "the C function of '%.400s'",
             mrb_sym_name(state->vm.mrb, ci->mid));
}

void hf_count_exit(hf_dispatch_state *state, const mrb_callinfo *ci,
                   bool inside_call, uint32_t reasons) {
  mrb_state *mrb = state->vm.mrb;
  ++state->statistics->exits;
  tally *first = count(state->statistics, ci->pc, ci->mid, reasons);
  if (!first)
    return;
  const mrb_irep *irep = ci->proc->body.irep;
  const uint32_t pc = (uint32_t)(ci->pc - irep->iseq) - inside_call;
  const char *file = mrb_debug_get_filename(mrb, irep, pc);
  const int length = file ? snprintf(first->text, TEXT_SIZE, "%.400s:%d", file,
                                     mrb_debug_get_line(mrb, irep, pc))
                          : snprintf(first->text, TEXT_SIZE, "(no line)");
  if (ci->mid)
    snprintf(first->text + length, TEXT_SIZE - length, ":in %s",
             mrb_sym_name(mrb, ci->mid));
}

static int by_text(const void *left, const void *right) {
  const tally *a = left, *b = right;
  const int order = strcmp(a->text, b->text);
  return order ? order : (a->reasons > b->reasons) - (a->reasons < b->reasons);
}

static int most_frequent_first(const void *left, const void *right) {
  const tally *a = left, *b = right;
  return a->count == b->count ? by_text(a, b) : a->count < b->count ? 1 : -1;
}

static void print(const tally *each) {
  fprintf(stderr, "holdfast: %10" PRIu64 " x %s", each->count, each->text);
  const char *separator = ": ";
  for (uint32_t left = each->reasons; left; left &= left - 1) {
    fprintf(stderr, "%s%s", separator, reason_texts[__builtin_ctz(left)]);
    separator = ", or ";
  }
  fputc('\n', stderr);
}

/* One line of Ruby may be several instructions, which are reported as one. */
static void print_merged(tally *list, size_t length) {
  qsort(list, length, sizeof *list, by_text);
  for (size_t i = 1; i < length; ++i)
    if (!by_text(&list[i - 1], &list[i])) {
      list[i].count += list[i - 1].count;
      list[i - 1].count = 0;
    }
  qsort(list, length, sizeof *list, most_frequent_first);
  for (size_t i = 0; i < length && list[i].count; ++i)
    print(&list[i]);
}

void hf_report_statistics(hf_dispatch_state *state) {
  struct hf_statistics *all = state->statistics;
  if (!all)
    return;
  if (all->is_detailed)
    fprintf(stderr, "holdfast: %" PRIu64 " entries, %" PRIu64 " exits\n",
            all->entries, all->exits);
  tally *list = calloc(all->count + 1, sizeof *list);
  size_t length = 0;
  for (size_t i = 0; i < BUCKETS; ++i)
    for (tally *each = all->buckets[i], *next; each; each = next) {
      next = each->next;
      if (list)
        list[length++] = *each;
      free(each);
    }
  if (list)
    print_merged(list, length);
  free(list);
  free(all);
}

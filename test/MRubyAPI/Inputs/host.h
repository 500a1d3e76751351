// The host of the fixtures. It is compiled without protection, like a library.
// It follows one object, the token, and knows when the collector frees it.

#ifndef HOST_H
#define HOST_H

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/hash.h>
#include <mruby/variable.h>

MRB_BEGIN_DECL

/// Each fixture defines this, to run its cases.
void fixture(mrb_state *mrb);

/// A new token, which only the arena keeps.
mrb_value new_token(mrb_state *mrb);

/// Runs `body` on an object whose only reference to a new token is as said.
typedef void (*case_body)(mrb_state *mrb, mrb_value owner);
void with_element(mrb_state *mrb, const char *name, case_body body);
void with_long_array(mrb_state *mrb, const char *name, case_body body);
void with_hash_value(mrb_state *mrb, const char *name, case_body body);
void with_ivar(mrb_state *mrb, const char *name, case_body body);
void with_global(mrb_state *mrb, const char *name, case_body body);
void with_upvar(mrb_state *mrb, const char *name, case_body body);

/// The Hash key, ivar and global that hold the token.
mrb_value key(void);
mrb_sym ivar(mrb_state *mrb);
mrb_sym global(mrb_state *mrb);

/// Calls a method, and drops whatever that leaves in the arena.
void by_name(mrb_state *mrb, mrb_value receiver, const char *method, int count,
             mrb_value first, mrb_value second);

/// Prints "NAME: alive" or "NAME: freed". `value` must be the token.
void report(mrb_value value);
/// The same after a collection, for a token that only the host remembers.
void collect_and_report(mrb_state *mrb);

MRB_END_DECL

#endif

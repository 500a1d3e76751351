/* mruby's installed headers. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_HEADERS_H
#define HOLDFAST_RUNTIME_MRUBY_VM_HEADERS_H

#include "config.h"

#include <mruby.h>

#include <mruby/array.h>
#include <mruby/class.h>
#include <mruby/dump.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/irep.h>
#include <mruby/numeric.h>
#include <mruby/proc.h>
#include <mruby/range.h>
#include <mruby/string.h>
#include <mruby/variable.h>

#if __has_include(<mruby/internal.h>)
/* It declares only what the headers before it have the types for. */
#include <mruby/internal.h>
#endif

#include <stdbool.h>
#include <string.h>

#endif

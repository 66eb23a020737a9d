/* Makes model_predict a MicroPython function, predict(x, y), over two array("f").
 * Given x alone, a classifier's function is classify(x).
 * The layouts and slots are those of .mpy format 6.3: py/objfun.h, py/bc.h and py/nativeglue.h. */
#include <stddef.h>
#include <stdint.h>

#include "model.h"

typedef struct {
    void *items;
    size_t bytes;
    int typecode;
} buffer_t;

typedef struct {
    void *none;
    void *slots_1_to_6[6];
    void *(*load_global)(size_t name);
    void *slots_8_to_54[47];
    void (*raise)(void *type, const char *message);
    void *slots_56_to_64[9];
    _Bool (*get_buffer)(void *object, buffer_t *buffer, size_t flags);
} runtime_t;

/* mpy.py puts the runtime first among the module's constants, and ValueError among its names. */
typedef struct {
    void *type, *globals;
    const uint16_t *names;
    const runtime_t *const *constants;
} module_t;

typedef struct {
    void *type;
    const module_t *module;
} function_t;

enum { READ = 1, WRITE = 2, VALUE_ERROR_NAME = 2 };

#define TEXT(number) #number
#define FLOATS(count) TEXT(count) " floats"

__attribute__((section(".entry"))) void *entry(
    const function_t *self, size_t n_args, size_t n_keywords, void *const *args)
{
    const runtime_t *runtime = self->module->constants[0];
    buffer_t x, y;
    const int has_x = n_args > 0 && n_keywords == 0 && runtime->get_buffer(args[0], &x, READ)
        && x.typecode == 'f' && x.bytes == MODEL_INPUTS * sizeof(float);
#ifdef MODEL_CLASSES
    if (has_x && n_args == 1) return (void *)(2 * (intptr_t)model_classify(x.items) + 1); /* an int */
#endif
    if (has_x && n_args == 2 && runtime->get_buffer(args[1], &y, WRITE)
        && y.typecode == 'f' && y.bytes >= MODEL_OUTPUTS * sizeof(float)) {
        model_predict(x.items, y.items);
    } else {
        runtime->raise(
            runtime->load_global(self->module->names[VALUE_ERROR_NAME]),
            "predict takes arrays of " FLOATS(MODEL_INPUTS) " and " FLOATS(MODEL_OUTPUTS)
#ifdef MODEL_CLASSES
            ", and classify the first"
#endif
        );
    }
    return runtime->none;
}

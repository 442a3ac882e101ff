#include "library.h"

#include "report.h"

#include <dlfcn.h>
#include <pthread.h>

struct public_calls mf;
static bool is_loaded;

static void load(void) {
    void *library = dlopen(MFSOLVE_SONAME, RTLD_NOW | RTLD_LOCAL);
    is_loaded = library;
#define LOOK_UP(name) is_loaded = is_loaded && (*(void **)&mf.name = dlsym(library, "mf_" #name));
    EACH_CALL(LOOK_UP)
    if (!is_loaded) tell("%s", dlerror());
}

bool load_mfsolve(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}

static bool is_ours(const void *function) {
    Dl_info ours, its;
    return dladdr(&mf, &ours) && dladdr(function, &its) && its.dli_fbase == ours.dli_fbase;
}

/* A plug-in may have brought a library of its own, which only a search from that plug-in finds. */
void *replaced_function(const char *name, const void *caller) {
    Dl_info place;
    void *module = dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = module ? dlsym(module, name) : NULL;
    if (module) dlclose(module);
    if (!function) return dlsym(RTLD_NEXT, name);
    return is_ours(function) ? NULL : function;
}

/* Makes a system of saved factors. They go to the side that would have made them, and to the host
 * if the GPU cannot keep them all. */
#include "lib/driver/system.h"
#include "lib/queries/queries.h"
#include "lib/storage/saved.h"

static bool read_analysis(linear_system *s, checked_file *file, saved_header *header) {
    unsigned flags;
    if (!read_header(file, header, &flags)) return false;
    adopt_scalar_type(s, type_of(flags));
    adopt_front_type(s, header->kind & SAVED_FLOAT_FACTORS);
    assembly_tree tree = {0};
    const bool is_read = read_saved_matrix(file, header, flags, &s->matrix) &&
                         read_tree(file, header, &s->matrix, &tree);
    if (is_read)
        adopt_tree(s, tree, false, NULL);
    else
        arena_free(&tree.memory);
    return is_read;
}

static mf_status load_once(linear_system *s, const char *path, bool *takes_gpu) {
    checked_file file;
    saved_header header;
    begin_reading(&file, &s->run, path);
    double threshold = INFINITY;
    const bool has_tree = is_good(&file) && read_analysis(s, &file, &header);
    *takes_gpu &= has_tree;
    if (*takes_gpu &&
        choose_threshold(&s->settings, NULL, &s->forecast, &s->link, false, &threshold) == MF_OK)
        *takes_gpu = isfinite(threshold) && s->tree.fronts > 0 && s->tree.levels <= MAX_GPU_LEVELS;
    if (is_good(&file) && place_loaded_fronts(&s->factoring, *takes_gpu) == MF_OK &&
        read_fronts(&file, &header, &s->tree, &s->stored))
        read_null_space(&file, &s->tree, &s->stored);
    mf_status status = end_reading(&file);
    if (status == MF_OK) status = adopt_loaded_fronts(&s->factoring);
    if (status == MF_OK && is_singular(&s->stored))
        status = queries_of(&s->run)->keep_units(&s->solving);
    return blame_gpu(s, status);
}

/* device=gpu asks for a GPU that works, but lets factors that it has no room for lie on the host.
 */
mf_status load_system(linear_system *s, const char *path) {
    bool takes_gpu = true;
    mf_status status = load_once(s, path, &takes_gpu);
    const bool needs_gpu = s->settings.value[OPTION_DEVICE] == DEVICE_GPU;
    if (takes_gpu && (status == MF_NO_MEMORY || (status == MF_GPU_FAILED && !needs_gpu))) {
        const failure why = forgive(&s->run);
        forget_matrix(s);
        link_close(&s->link);
        takes_gpu = false;
        status = load_once(s, path, &takes_gpu);
        if (status == MF_OK) add_note(&s->run, "loaded on the host, since %s", why.text);
    }
    if (status != MF_OK) return status;
    s->made_by = first_attempt(s, &(const char *){NULL});
    s->made_by.goal = JUDGED_FACTORS;
    s->made_by.in_floats = is_mixed(&s->run);
    s->made_by.where = (placement){takes_gpu ? 0 : INFINITY};
    s->made_by.request.rule.definite = s->made_by.request.rule.any_sign = false;
    return MF_OK;
}

#include "arguments.h"

#include "lib/base/spelling.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE_ERROR(parser, format, ...)                                                           \
    FAIL((parser)->outcome, MF_BAD_CALL, format "; see 'mfsolve --help'", __VA_ARGS__)

enum { MOST_FILES = 2 }; /* MATRIX and RHS */
enum { OPTION_SIZE = 64 };

/* One of the command's own long options, and where it goes: it has a value, or is only given. */
struct flag {
    const char *name;
    const char **value;
    bool *given;
};

struct parser {
    char **rest; /* the words not yet taken, up to argv's closing NULL */
    struct arguments *arguments;
    mf_solver *solver;
    struct outcome *outcome;
};

bool is_offered(const mf_description *option) { return strcmp(option->name, "batch") != 0; }

static bool is_long_option(const char *word) { return !strncmp(word, "--", 2); }

/* Whether the word is --name or --name=value, taking '-' for the name's '_'. */
static bool spells(const char *word, const char *name) {
    if (!is_long_option(word)) return false;
    for (word += 2; *name; word++, name++)
        if (*word != *name && !(*word == '-' && *name == '_')) return false;
    return !*word || *word == '=';
}

static bool take_flag(struct parser *parser, const char *word, bool *flag) {
    if (strchr(word, '='))
        return USAGE_ERROR(parser, "%.*s takes no value", (int)strcspn(word, "="), word);
    *flag = true;
    return true;
}

/* The value follows '=', or is the next word unless that is a long option itself. */
static bool take_value(struct parser *parser, const char *word, const char **value) {
    const char *equals = strchr(word, '='), *found = "";
    if (equals)
        found = equals + 1;
    else if (*parser->rest && !is_long_option(*parser->rest))
        found = *parser->rest++;
    if (!*found) return USAGE_ERROR(parser, "%.*s needs a value", (int)strcspn(word, "="), word);
    *value = found;
    return true;
}

static bool take_library_option(struct parser *parser, const char *word, const char *name) {
    const char *value = NULL;
    if (!take_value(parser, word, &value)) return false;
    mf_status status = mf_set(parser->solver, name, value);
    if (status != MF_OK) return FAIL(parser->outcome, status, "%s", mf_message(parser->solver));
    /* The readers follow it too. */
    if (!strcmp(name, "threads") && strtod(value, NULL) > 0)
        omp_set_num_threads((int)strtod(value, NULL));
    return true;
}

/* Names that other programs have taught people, and what they are here. */
static const struct {
    const char *name, *ours;
} CUSTOMS[] = {{"output", "-o"}, {"o", "-o"}, {"h", "--help"}};

/* The option with this name, as --help spells it. */
static void spell(const char *name, char spelled[OPTION_SIZE]) {
    snprintf(spelled, OPTION_SIZE, "--%s", name);
    for (char *c = spelled; (c = strchr(c, '_')) != NULL;) *c = '-';
    for (size_t k = 0; k < sizeof CUSTOMS / sizeof *CUSTOMS; k++)
        if (name == CUSTOMS[k].name) snprintf(spelled, OPTION_SIZE, "%s", CUSTOMS[k].ours);
}

static bool refuse_option(struct parser *parser, const char *word, const struct flag *flags) {
    const int length = (int)strcspn(word, "="), dashes = (int)strspn(word, "-");
    struct guess guess = {.typed = word + dashes, .length = length - dashes};
    for (; flags->name; flags++) consider_name(&guess, flags->name);
    for (int k = 0; mf_describe_option(k); k++)
        if (is_offered(mf_describe_option(k))) consider_name(&guess, mf_describe_option(k)->name);
    for (size_t k = 0; k < sizeof CUSTOMS / sizeof *CUSTOMS; k++)
        consider_name(&guess, CUSTOMS[k].name);
    if (!guess.nearest) return USAGE_ERROR(parser, "unknown option '%.*s'", length, word);
    char spelled[OPTION_SIZE];
    spell(guess.nearest, spelled);
    return FAIL(parser->outcome, MF_BAD_CALL, "unknown option '%.*s'; did you mean %s?", length,
                word, spelled);
}

static bool take_option(struct parser *parser, const char *word) {
    struct arguments *arguments = parser->arguments;
    const struct flag flags[] = {
        {"example", .value = &arguments->example},
        {"load", .value = &arguments->load},
        {"save", .value = &arguments->save},
        {"null_space", .value = &arguments->null_space},
        {"schur_unknowns", .value = &arguments->schur_unknowns},
        {"schur", .value = &arguments->schur},
        {"trace", .value = &arguments->trace},
        {"report", .value = &arguments->report},
        {"transpose", .given = &arguments->transpose},
        {"json", .given = &arguments->json},
        {"analyze_only", .given = &arguments->analyze_only},
        {"info", .given = &arguments->info},
        {"help", .given = &arguments->help},
        {"version", .given = &arguments->version},
        {NULL},
    };
    if (!strcmp(word, "-o")) return take_value(parser, word, &arguments->output);
    for (const struct flag *flag = flags; flag->name; flag++)
        if (spells(word, flag->name))
            return flag->value ? take_value(parser, word, flag->value)
                               : take_flag(parser, word, flag->given);
    for (int k = 0; mf_describe_option(k); k++) {
        const char *name = mf_describe_option(k)->name;
        if (spells(word, name) && is_offered(mf_describe_option(k)))
            return take_library_option(parser, word, name);
    }
    return refuse_option(parser, word, flags);
}

static bool is_dash(const char *name) { return name && !strcmp(name, "-"); }

/* What --info, which only reads MATRIX, would leave unused; or NULL. */
static const char *beyond_reading(const struct arguments *arguments) {
    if (arguments->example) return "--example";
    if (arguments->load) return "--load";
    if (arguments->save) return "--save";
    if (arguments->right_side) return "a right-hand side";
    if (arguments->analyze_only) return "--analyze-only";
    if (arguments->transpose) return "--transpose";
    if (arguments->output) return "-o";
    if (arguments->null_space) return "--null-space";
    if (arguments->schur) return "--schur";
    if (arguments->trace) return "--trace";
    return arguments->report ? "--report" : NULL;
}

/* Gives the files their roles, and refuses what does not go together. */
static bool settle(struct parser *parser, const char *const *files) {
    struct arguments *arguments = parser->arguments;
    if (!arguments->example && !arguments->load) arguments->matrix = *files++;
    arguments->right_side = files[0];
    if (files[1]) return USAGE_ERROR(parser, "one file too many: '%s'", files[1]);
    if (!arguments->example && !arguments->load && !arguments->matrix)
        return USAGE_ERROR(parser, "%s", "name a matrix file or an --example");
    if (arguments->info && beyond_reading(arguments))
        return USAGE_ERROR(parser, "--info only reads one file, and does not go with %s",
                           beyond_reading(arguments));
    if (is_dash(arguments->matrix) && is_dash(arguments->right_side))
        return USAGE_ERROR(parser, "%s", "MATRIX and RHS cannot both be standard input");
    if (arguments->output && arguments->analyze_only)
        return USAGE_ERROR(parser, "%s", "--analyze-only gives no solution for -o to write");
    if (arguments->null_space && arguments->analyze_only)
        return USAGE_ERROR(parser, "%s", "--analyze-only finds no basis for --null-space to write");
    if (arguments->save && arguments->analyze_only)
        return USAGE_ERROR(parser, "%s", "--analyze-only gives no factors for --save to write");
    if (arguments->load && (arguments->example || arguments->analyze_only || arguments->schur))
        return USAGE_ERROR(parser, "%s",
                           "--load does not go with --example, --analyze-only or --schur");
    if (is_dash(arguments->load) || is_dash(arguments->save))
        return USAGE_ERROR(parser, "%s", "--load and --save need files");
    if (!arguments->schur != !arguments->schur_unknowns)
        return USAGE_ERROR(parser, "%s", "--schur and --schur-unknowns need each other");
    if (arguments->schur && arguments->analyze_only)
        return USAGE_ERROR(parser, "%s", "--analyze-only finds nothing for --schur to write");
    if (arguments->schur && arguments->transpose)
        return USAGE_ERROR(parser, "%s", "--schur does not go with --transpose");
    if (is_dash(arguments->schur) || is_dash(arguments->schur_unknowns))
        return USAGE_ERROR(parser, "%s", "--schur and --schur-unknowns need files");
    if (is_dash(arguments->null_space))
        return USAGE_ERROR(parser, "%s", "--null-space needs a file, not standard output");
    if (is_dash(arguments->trace))
        return USAGE_ERROR(parser, "%s", "--trace needs a file, not standard output");
    if (is_dash(arguments->report))
        return USAGE_ERROR(parser, "%s", "--report needs a file, not standard output");
    return true;
}

bool wants_json(int argc, char **argv) {
    for (int k = 1; k < argc && strcmp(argv[k], "--") != 0; k++)
        if (!strcmp(argv[k], "--json")) return true;
    return false;
}

bool parse_arguments(int argc, char **argv, struct arguments *arguments, mf_solver *solver,
                     struct outcome *outcome) {
    struct parser parser = {argc > 0 ? argv + 1 : argv, arguments, solver, outcome};
    const char *files[MOST_FILES + 1] = {0}; /* one more, to name it in the complaint */
    int file_count = 0;
    bool options_ended = false;
    arguments->words = parser.rest;
    while (*parser.rest) {
        const char *word = *parser.rest++;
        if (options_ended || word[0] != '-' || is_dash(word)) {
            if (file_count <= MOST_FILES) files[file_count++] = word;
        } else if (!strcmp(word, "--")) {
            options_ended = true;
        } else if (!take_option(&parser, word)) {
            return false;
        }
    }
    return arguments->help || arguments->version || settle(&parser, files);
}

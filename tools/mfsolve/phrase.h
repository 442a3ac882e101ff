/* Numbers as people read them. */
#ifndef PHRASE_H
#define PHRASE_H

enum { PHRASE_SIZE = 80 };

/* A few words, returned by value so that several fit in one printf. */
struct phrase {
    char text[PHRASE_SIZE];
};

/* "1,234,567". */
struct phrase grouped(double count);

/* "1 front", "1,234 fronts". */
struct phrase counted(double count, const char *one, const char *many);

/* "18.3 Mflop", "9.87 MiB", "54.2 ms". */
struct phrase as_flops(double flops);
struct phrase as_bytes(double bytes);
struct phrase as_time(double seconds);

/* "99.7%"; of nothing, "0.0%". */
struct phrase as_percentage(double part, double whole);

/* "3.3e-16", or "0". */
struct phrase as_magnitude(double value);

#endif

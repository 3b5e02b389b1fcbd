/* Jostle's kit for C and C++: the engine's end of the protocol. It is one file, with no dependencies.
 * Fill in a JostleEngine, and end main with `return jostle_serve(&engine);`. */
#ifndef JOSTLE_H
#define JOSTLE_H

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#ifndef __cplusplus
FILE *fdopen(int, const char *); /* Strict ISO C hides it. */
#endif
#endif

/* Text that it does not have is "". It lasts until `apply` returns. */
typedef struct JostleEvent {
    long tick;
    const char *verb; /* "spawn", "remove", "push", "goto", "steer" or "act" */
    const char *body; /* The name of the body that it makes or acts on. */
    const char *kind, *action;
    int team;
    double point[3]; /* Its `at`, `to`, `by` or `toward`. */
    double value;
} JostleEvent;

typedef struct JostleFrame {
    FILE *output;
    int bodies, margins;
} JostleFrame;

typedef struct JostleEngine {
    const char *world; /* A JSON object. */
    void *context;     /* It is passed to `start`. */
    void *(*start)(void *context);                      /* Makes frame 0 of a new run. */
    int (*apply)(void *run, const JostleEvent *event);  /* 0 if the event was turned down. */
    int (*step)(void *run);                             /* Plays one tick. 0 if the game was already over. */
    void (*show)(const void *run, JostleFrame *frame);  /* Adds the bodies, and after them any margins. */
    void (*destroy)(void *run);
    void *(*snapshot)(const void *run); /* Optional. A copy makes the search faster, and is tested by `restore`. */
    void (*reorder)(void *run);         /* Optional. Stores the bodies in another order, for the check `order`. */
} JostleEngine;

static inline void jostle_write_text(FILE *output, const char *text) {
    putc('"', output);
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\') fprintf(output, "\\u%04x", *text);
        else putc(*text, output);
    }
    putc('"', output);
}

static inline void jostle_write_number(FILE *output, double number) {
    char text[32], *comma;
    if (fabs(number) < 1e9 && number == (long)number) snprintf(text, sizeof text, "%ld", (long)number);
    else snprintf(text, sizeof text, "%.17g", number);
    /* The engine may have set a locale. */
    if ((comma = strchr(text, ','))) *comma = '.';
    fputs(isnan(number) ? "NaN" : text, output);
}

/* Begins a body. It needs the point "at". */
static inline void jostle_body(JostleFrame *frame, long long id, const char *kind) {
    fprintf(frame->output, "%s{\"id\":%lld,\"kind\":", frame->bodies++ ? "}," : "", id);
    jostle_write_text(frame->output, kind);
}

/* Gives the last body a field: "name", "state" or "layer". Empty text is left out. */
static inline void jostle_text(JostleFrame *frame, const char *field, const char *text) {
    if (!*text) return;
    fprintf(frame->output, ",\"%s\":", field);
    jostle_write_text(frame->output, text);
}

/* The same: "team", "hp", "angle", "radius" or "speed". */
static inline void jostle_number(JostleFrame *frame, const char *field, double number) {
    fprintf(frame->output, ",\"%s\":", field);
    jostle_write_number(frame->output, number);
}

/* The same: "at" or "goal", with two or three coordinates. */
static inline void jostle_point(JostleFrame *frame, const char *field, const double *point, int count) {
    fprintf(frame->output, ",\"%s\":", field);
    for (int axis = 0; axis < count; axis++) {
        putc(axis ? ',' : '[', frame->output);
        jostle_write_number(frame->output, point[axis]);
    }
    putc(']', frame->output);
}

/* One of your own invariants, which is broken when negative. */
static inline void jostle_margin(JostleFrame *frame, const char *name, double margin) {
    fputs(frame->margins++ ? "," : frame->bodies ? "}],\"margins\":{" : "],\"margins\":{", frame->output);
    jostle_write_text(frame->output, name);
    putc(':', frame->output);
    jostle_write_number(frame->output, margin);
}

/* The rest is the kit's own. It reads only what Jostle sends, so it need not check the JSON. */

typedef struct JostleRequest {
    long from, ticks;
    long long load, save;
    int resume;
    const char *variant;
    char *drop; /* The text of the list. */
    JostleEvent *events;
    size_t count;
} JostleRequest;

typedef struct JostleSnapshot {
    long long number;
    void *run;
    struct JostleSnapshot *next;
} JostleSnapshot;

static inline void *jostle_resize(void *memory, size_t size) {
    if (!(memory = realloc(memory, size))) abort();
    return memory;
}

/* Skips separators, and says whether the list or object goes on. If it does not, its end is skipped too. */
static inline int jostle_has_more(char **at) {
    *at += strspn(*at, " \t\r\n,:[{");
    if (**at != ']' && **at != '}') return **at != 0;
    ++*at;
    return 0;
}

/* Unescapes it in place. Jostle escapes only ASCII. */
static inline const char *jostle_read_text(char **at) {
    static const char escapes[] = "n\nt\tr\rb\bf\f";
    char *start = strchr(*at, '"') + 1, *from = start, *to = start;
    for (; *from != '"'; from++) {
        const int is_escaped = *from == '\\';
        const char *escape = is_escaped ? strchr(escapes, *++from) : NULL;
        unsigned letter = (unsigned char)(escape ? escape[1] : *from);
        if (is_escaped && *from == 'u' && sscanf(from + 1, "%4x", &letter) == 1) from += 4;
        *to++ = (char)letter;
    }
    *at = from + 1;
    *to = 0;
    return start;
}

static inline double jostle_read_number(char **at) {
    char *point;
    jostle_has_more(at);
    point = *at + strspn(*at, "-0123456789");
    if (*point == '.') *point = *localeconv()->decimal_point;
    return strtod(*at, at);
}

static inline JostleEvent jostle_read_event(char **at) {
    JostleEvent event = {0, "", "", "", "", 0, {0, 0, 0}, 0};
    while (jostle_has_more(at)) {
        const char *key = jostle_read_text(at);
        if (!strcmp(key, "tick")) event.tick = (long)jostle_read_number(at);
        else if (!strcmp(key, "do")) event.verb = jostle_read_text(at);
        else if (!strcmp(key, "body") || !strcmp(key, "name")) event.body = jostle_read_text(at);
        else if (!strcmp(key, "kind")) event.kind = jostle_read_text(at);
        else if (!strcmp(key, "action")) event.action = jostle_read_text(at);
        else if (!strcmp(key, "team")) event.team = (int)jostle_read_number(at);
        else if (!strcmp(key, "value")) event.value = jostle_read_number(at);
        else for (int axis = 0; jostle_has_more(at) && axis < 3; axis++) event.point[axis] = jostle_read_number(at);
    }
    return event;
}

static inline JostleRequest jostle_read_request(char *at) {
    JostleRequest request = {0, 0, -1, -1, 0, "", NULL, NULL, 0};
    while (jostle_has_more(&at)) {
        const char *key = jostle_read_text(&at);
        if (!strcmp(key, "from")) request.from = (long)jostle_read_number(&at);
        else if (!strcmp(key, "ticks")) request.ticks = (long)jostle_read_number(&at);
        else if (!strcmp(key, "load")) request.load = (long long)jostle_read_number(&at);
        else if (!strcmp(key, "save")) request.save = (long long)jostle_read_number(&at);
        else if (!strcmp(key, "variant")) request.variant = jostle_read_text(&at);
        else if (!strcmp(key, "engine")) jostle_read_text(&at);
        else if (!strcmp(key, "drop")) at = strchr(request.drop = at, ']') + 1;
        else if (!strcmp(key, "events")) {
            for (size_t room = 0; jostle_has_more(&at); request.count++) {
                if (request.count == room) {
                    request.events = (JostleEvent *)jostle_resize(request.events, (room += room + 16) * sizeof(JostleEvent));
                }
                request.events[request.count] = jostle_read_event(&at);
            }
        } else {
            jostle_has_more(&at);
            request.resume |= !strcmp(key, "resume") && *at == 't';
            at += strcspn(at, ",}");
        }
    }
    return request;
}

/* Gives the run at its last frame, or NULL if the game ended early. */
static inline void *jostle_play(const JostleEngine *engine, void *run, const JostleRequest *request, FILE *output) {
    size_t place = 0;
    for (long tick = request->resume || request->load >= 0 ? request->from : 0, is_first = 1;; tick++, is_first = 0) {
        JostleFrame frame = {output, 0, 0};
        size_t first = place;
        if (!is_first) {
            if (!strcmp(request->variant, "order")) engine->reorder(run);
            if (!strcmp(request->variant, "restore")) {
                void *old = run;
                run = engine->snapshot(old);
                engine->destroy(old);
            }
            /* An event that is taken is marked by its tick. */
            for (; place < request->count && request->events[place].tick == tick - 1; place++) {
                if (engine->apply(run, &request->events[place])) request->events[place].tick = -1;
            }
            if (!engine->step(run)) return engine->destroy(run), (void *)NULL;
        }
        if (tick >= request->from) {
            fprintf(output, "{\"tick\":%ld,\"refused\":[", tick);
            for (const char *comma = ""; first < place; first++) {
                if (request->events[first].tick >= 0) fprintf(output, "%s%lu", comma, (unsigned long)first), comma = ",";
            }
            fputs("],\"bodies\":[", output);
            engine->show(run, &frame);
            fputs(frame.margins ? "}}\n" : frame.bodies ? "}]}\n" : "]}\n", output);
        }
        if (tick >= request->ticks) return run;
    }
}

/* The link that leads to the snapshot with this number, or else the end of the list. */
static inline JostleSnapshot **jostle_find(JostleSnapshot **link, long long number) {
    while (*link && (*link)->number != number) link = &(*link)->next;
    return link;
}

static inline void jostle_drop(const JostleEngine *engine, JostleSnapshot **link) {
    JostleSnapshot *old = *link;
    if (!old) return;
    *link = old->next;
    engine->destroy(old->run);
    free(old);
}

static inline int jostle_read_line(char **line, size_t *room) {
    for (size_t length = 0;; length += strlen(*line + length)) {
        if (length && (*line)[length - 1] == '\n') return 1;
        if (*room - length < 2) *line = (char *)jostle_resize(*line, *room += *room + 4096);
        if (!fgets(*line + length, (int)(*room - length), stdin)) return length > 0;
    }
}

/* Answers Jostle until it has no more requests. From here on, what the engine prints goes to the log. */
static inline int jostle_serve(const JostleEngine *engine) {
    FILE *output = fdopen(dup(1), "w");
    JostleSnapshot *saved = NULL;
    char *line = NULL;
    size_t room = 0;
    void *live = NULL;
    if (!output || dup2(2, 1) < 0) return 2;
    setvbuf(output, NULL, _IOFBF, 1 << 16);
    fprintf(output, "\n{\"world\":{\"resumes\":true,\"snapshots\":%s,\"variants\":[%s%s%s],", engine->snapshot ? "true" : "false",
            engine->snapshot ? "\"restore\"" : "", engine->snapshot && engine->reorder ? "," : "", engine->reorder ? "\"order\"" : "");
    for (const char *at = strchr(engine->world, '{') + 1; *at; at++) putc(*at == '\n' || *at == '\r' ? ' ' : *at, output);
    fputs("}\n", output);
    while (fflush(output) == 0 && jostle_read_line(&line, &room)) {
        if (!strchr(line, '{')) continue;
        JostleRequest request = jostle_read_request(line);
        JostleSnapshot *loaded = *jostle_find(&saved, request.load);
        if (!request.resume) {
            if (live) engine->destroy(live);
            live = request.load < 0 ? engine->start(engine->context) : loaded ? engine->snapshot(loaded->run) : NULL;
        }
        while (request.drop && jostle_has_more(&request.drop)) {
            jostle_drop(engine, jostle_find(&saved, (long long)jostle_read_number(&request.drop)));
        }
        const char *last = live ? "{\"end\":true}\n" : "{\"error\":\"there is no such state to go on from\"}\n";
        if (live) live = jostle_play(engine, live, &request, output);
        if (live && request.save >= 0) {
            jostle_drop(engine, jostle_find(&saved, request.save));
            JostleSnapshot snapshot = {request.save, engine->snapshot(live), saved};
            *(saved = (JostleSnapshot *)jostle_resize(NULL, sizeof snapshot)) = snapshot;
        }
        fputs(last, output);
        free(request.events);
    }
    while (saved) jostle_drop(engine, &saved);
    if (live) engine->destroy(live);
    free(line);
    return 0;
}

#endif

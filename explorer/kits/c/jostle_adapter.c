/* A toy engine for Jostle to test. Put your own in its place. */

#include "jostle.h"

#define MAX_RUNNERS 64
static const double SPEED = 0.5, WALL_LEFT = 9.9, WALL_RIGHT = 10.1;

/* Runners go straight to their goals, and through each other. */
static const char WORLD[] =
    "{\"name\": \"toy\", \"bounds\": [0, 0, 20, 10], \"solids\": [{\"rect\": [9.9, -1, 10.1, 11]}],"
    " \"kinds\": {\"runner\": {\"radius\": 0.4, \"speed\": 0.5}}, \"events\": [\"spawn\", \"goto\"],"
    " \"pathfinding\": false, \"checks\": {\"stacking\": false, \"overlap\": false}}";

typedef struct Runner {
    char name[32];
    double at[2], goal[2];
    int has_goal;
} Runner;

typedef struct Toy {
    Runner runners[MAX_RUNNERS];
    int count;
} Toy;

static void *start(void *context) {
    (void)context;
    return calloc(1, sizeof(Toy));
}

static int apply(void *run, const JostleEvent *event) {
    Toy *toy = (Toy *)run;
    if (!strcmp(event->verb, "spawn")) {
        if (toy->count == MAX_RUNNERS) return 0;
        Runner *runner = &toy->runners[toy->count++];
        snprintf(runner->name, sizeof runner->name, "%s", event->body);
        memcpy(runner->at, event->point, sizeof runner->at);
        return 1;
    }
    for (Runner *runner = toy->runners; runner < toy->runners + toy->count; runner++) {
        if (strcmp(runner->name, event->body)) continue;
        memcpy(runner->goal, event->point, sizeof runner->goal);
        return runner->has_goal = 1;
    }
    return 0;
}

static int step(void *run) {
    Toy *toy = (Toy *)run;
    for (Runner *runner = toy->runners; runner < toy->runners + toy->count; runner++) {
        if (!runner->has_goal) continue;
        double x = runner->at[0], y = runner->at[1];
        double share = SPEED / fmax(SPEED, hypot(runner->goal[0] - x, runner->goal[1] - y));
        double next_x = x + (runner->goal[0] - x) * share, next_y = y + (runner->goal[1] - y) * share;
        // The bug: only the end of a step is tested, so a runner can step over the thin wall.
        // The fix: fmin(x, next_x) <= WALL_RIGHT && fmax(x, next_x) >= WALL_LEFT
        int is_blocked = next_x <= WALL_RIGHT && next_x >= WALL_LEFT;
        if (!is_blocked) runner->at[0] = next_x, runner->at[1] = next_y;
        runner->has_goal = !is_blocked && share < 1;
    }
    return 1;
}

static void show(const void *run, JostleFrame *frame) {
    const Toy *toy = (const Toy *)run;
    for (int id = 0; id < toy->count; id++) {
        const Runner *runner = &toy->runners[id];
        jostle_body(frame, id, "runner");
        jostle_text(frame, "name", runner->name);
        jostle_point(frame, "at", runner->at, 2);
        if (runner->has_goal) jostle_point(frame, "goal", runner->goal, 2);
    }
}

static void *snapshot(const void *run) {
    return memcpy(malloc(sizeof(Toy)), run, sizeof(Toy));
}

int main(void) {
    const JostleEngine engine = {WORLD, NULL, start, apply, step, show, free, snapshot, NULL};
    return jostle_serve(&engine);
}

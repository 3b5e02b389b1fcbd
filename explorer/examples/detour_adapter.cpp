// A Detour crowd on a level in OBJ. On Debian it needs librecast-dev:
//
//   g++ -O2 -std=c++17 -I../kits/c -I/usr/include/recastnavigation detour_adapter.cpp -lRecast -lDetour -lDetourCrowd -o detour
//   jostle explore --exec './detour level.obj'

#include <DetourCommon.h>
#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <Recast.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <sstream>
#include <vector>

#include "jostle.h"

using Point = std::array<float, 3>;

// The figures of Recast's own demo.
constexpr float RADIUS = 0.6f, HEIGHT = 2.0f, STEP = 0.9f, SLOPE = 45.0f, CELL = 0.3f, CELL_HEIGHT = 0.2f;
constexpr float SPEED = 3.5f, ACCELERATION = 8.0f, SIGHT = 12 * RADIUS, TICK_SECONDS = 0.05f;
constexpr int MAX_AGENTS = 64;

struct Level {
    std::vector<float> vertices;
    std::vector<int> triangles;
    float low[3], high[3];
};

static void require(bool holds, const char* what) {
    if (!holds) throw std::runtime_error(what);
}

static Level read_obj(const char* path) {
    Level level;
    std::ifstream file(path);
    for (std::string line, word; std::getline(file, line);) {
        std::istringstream words(line);
        if (!(words >> word)) continue;
        if (word == "v") {
            for (int axis = 0; axis < 3 && words >> word; axis++) level.vertices.push_back(std::stof(word));
        } else if (word == "f") {
            std::vector<int> corners;
            while (words >> word) {
                int number = std::stoi(word);
                corners.push_back(number < 0 ? number + int(level.vertices.size()) / 3 : number - 1);
            }
            for (size_t last = 2; last < corners.size(); last++) {
                level.triangles.insert(level.triangles.end(), {corners[0], corners[last - 1], corners[last]});
            }
        }
    }
    require(!level.triangles.empty(), "the level has no triangles");
    rcCalcBounds(level.vertices.data(), int(level.vertices.size()) / 3, level.low, level.high);
    return level;
}

// It is built once and kept until the process ends, so nothing is freed.
static dtNavMesh* build_navmesh(const Level& level) {
    rcContext context(false);
    const int vertices = int(level.vertices.size()) / 3, triangles = int(level.triangles.size()) / 3;
    const int height = int(std::ceil(HEIGHT / CELL_HEIGHT)), climb = int(STEP / CELL_HEIGHT);
    int columns, rows;
    rcCalcGridSize(level.low, level.high, CELL, &columns, &rows);
    std::vector<unsigned char> areas(triangles);
    rcMarkWalkableTriangles(&context, SLOPE, level.vertices.data(), vertices, level.triangles.data(), triangles, areas.data());
    rcHeightfield& field = *rcAllocHeightfield();
    require(rcCreateHeightfield(&context, field, columns, rows, level.low, level.high, CELL, CELL_HEIGHT) &&
                rcRasterizeTriangles(&context, level.vertices.data(), vertices, level.triangles.data(), areas.data(), triangles, field, climb),
            "the level cannot be rasterised");
    rcFilterLowHangingWalkableObstacles(&context, climb, field);
    rcFilterLedgeSpans(&context, height, climb, field);
    rcFilterWalkableLowHeightSpans(&context, height, field);
    rcCompactHeightfield& open = *rcAllocCompactHeightfield();
    rcContourSet& contours = *rcAllocContourSet();
    rcPolyMesh& mesh = *rcAllocPolyMesh();
    rcPolyMeshDetail& detail = *rcAllocPolyMeshDetail();
    require(rcBuildCompactHeightfield(&context, height, climb, field, open) &&
                rcErodeWalkableArea(&context, int(std::ceil(RADIUS / CELL)), open) && rcBuildDistanceField(&context, open) &&
                rcBuildRegions(&context, open, 0, 8 * 8, 20 * 20) && rcBuildContours(&context, open, 1.3f, int(12 / CELL), contours) &&
                rcBuildPolyMesh(&context, contours, 6, mesh) && rcBuildPolyMeshDetail(&context, mesh, open, 6 * CELL, CELL_HEIGHT, detail),
            "the level gives no mesh");
    std::fill_n(mesh.flags, mesh.npolys, 1);

    dtNavMeshCreateParams parts{};
    parts.verts = mesh.verts;
    parts.vertCount = mesh.nverts;
    parts.polys = mesh.polys;
    parts.polyAreas = mesh.areas;
    parts.polyFlags = mesh.flags;
    parts.polyCount = mesh.npolys;
    parts.nvp = mesh.nvp;
    parts.detailMeshes = detail.meshes;
    parts.detailVerts = detail.verts;
    parts.detailVertsCount = detail.nverts;
    parts.detailTris = detail.tris;
    parts.detailTriCount = detail.ntris;
    parts.walkableHeight = HEIGHT;
    parts.walkableRadius = RADIUS;
    parts.walkableClimb = STEP;
    parts.cs = CELL;
    parts.ch = CELL_HEIGHT;
    parts.buildBvTree = true;
    dtVcopy(parts.bmin, mesh.bmin);
    dtVcopy(parts.bmax, mesh.bmax);
    unsigned char* data;
    int size;
    dtNavMesh* navmesh = dtAllocNavMesh();
    require(dtCreateNavMeshData(&parts, &data, &size) && dtStatusSucceed(navmesh->init(data, size, DT_TILE_FREE_DATA)),
            "the mesh cannot be loaded");
    return navmesh;
}

class Crowd {
  public:
    explicit Crowd(dtNavMesh* navmesh) { require(crowd->init(MAX_AGENTS, RADIUS, navmesh), "the crowd cannot be made"); }

    bool apply(const JostleEvent& event) {
        Point wanted = {float(event.point[0]), float(event.point[1]), float(event.point[2])}, nearest, reach = {RADIUS, STEP, RADIUS};
        dtPolyRef polygon = 0;
        crowd->getNavMeshQuery()->findNearestPoly(wanted.data(), reach.data(), crowd->getFilter(0), &polygon, nearest.data());
        if (!polygon || dtVdist2D(wanted.data(), nearest.data()) > RADIUS) return false;
        if (std::string(event.verb) == "spawn") return spawn(nearest, event.body);
        auto named = std::find(names.begin(), names.end(), event.body);
        return named != names.end() && crowd->requestMoveTarget(int(named - names.begin()), polygon, nearest.data());
    }

    void step() {
        crowd->update(TICK_SECONDS, nullptr);
        // As a game would, it lets an agent stop once it has arrived.
        for (int id = 0; id < int(names.size()); id++) {
            const dtCrowdAgent& agent = *crowd->getAgent(id);
            if (agent.targetState == DT_CROWDAGENT_TARGET_VALID && dtVdist(agent.npos, agent.targetPos) < RADIUS) crowd->resetMoveTarget(id);
        }
    }

    void show(JostleFrame* frame) const {
        const auto point = [&](const char* field, const float* at) {
            jostle_point(frame, field, std::array<double, 3>{at[0], at[1], at[2]}.data(), 3);
        };
        for (int id = 0; id < int(names.size()); id++) {
            const dtCrowdAgent& agent = *crowd->getAgent(id);
            jostle_body(frame, id, "agent");
            jostle_text(frame, "name", names[id].c_str());
            point("at", agent.npos);
            if (agent.targetState != DT_CROWDAGENT_TARGET_NONE) point("goal", agent.targetPos);
        }
    }

  private:
    bool spawn(const Point& at, const char* name) {
        dtCrowdAgentParams agent{};
        agent.radius = RADIUS;
        agent.height = HEIGHT;
        agent.maxAcceleration = ACCELERATION;
        agent.maxSpeed = SPEED;
        agent.collisionQueryRange = SIGHT;
        agent.pathOptimizationRange = 30 * RADIUS;
        agent.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OBSTACLE_AVOIDANCE | DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO;
        if (crowd->addAgent(at.data(), &agent) < 0) return false;
        names.push_back(name);
        return true;
    }

    std::unique_ptr<dtCrowd, decltype(&dtFreeCrowd)> crowd{dtAllocCrowd(), dtFreeCrowd};
    std::vector<std::string> names;
};

static std::string world(const Level& level, const char* path) {
    std::ostringstream text;
    text << std::setprecision(9) << R"({"name": "detour", "up": "y", "events": ["spawn", "goto"], "avoidance": )" << SIGHT
         << R"(, "solids": [{"file": )" << std::quoted(path) << R"(}], "bounds": [)" << level.low[0] << ',' << level.low[1] - 1 << ','
         << level.low[2] << ',' << level.high[0] << ',' << level.high[1] + HEIGHT + 1 << ',' << level.high[2]
         << R"(], "kinds": {"agent": {"origin": "feet", "shape": {"cylinder": [)" << RADIUS << ',' << HEIGHT << R"(]}, "speed": )"
         << SPEED * TICK_SECONDS << R"(, "acceleration": )" << ACCELERATION * TICK_SECONDS * TICK_SECONDS << R"(, "step": )" << STEP
         << R"(, "slope": )" << SLOPE << "}}}";
    return text.str();
}

int main(int count, char** arguments) try {
    require(count == 2, "usage: detour LEVEL.obj");
    const Level level = read_obj(arguments[1]);
    const std::string text = world(level, arguments[1]);
    JostleEngine engine{};
    engine.world = text.c_str();
    engine.context = build_navmesh(level);
    engine.start = [](void* navmesh) -> void* { return new Crowd(static_cast<dtNavMesh*>(navmesh)); };
    engine.apply = [](void* run, const JostleEvent* event) -> int { return static_cast<Crowd*>(run)->apply(*event); };
    engine.step = [](void* run) { return static_cast<Crowd*>(run)->step(), 1; };
    engine.show = [](const void* run, JostleFrame* frame) { static_cast<const Crowd*>(run)->show(frame); };
    engine.destroy = [](void* run) { delete static_cast<Crowd*>(run); };
    return jostle_serve(&engine);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}

// A toy engine for Jostle to test. Put your own in its place.

using System;
using System.Collections.Generic;
using Jostle;

// Runners go straight to their goals, and through each other.
const string World = @"{
    ""name"": ""toy"", ""bounds"": [0, 0, 20, 10], ""solids"": [{""rect"": [9.9, -1, 10.1, 11]}],
    ""kinds"": {""runner"": {""radius"": 0.4, ""speed"": 0.5}}, ""events"": [""spawn"", ""goto""],
    ""pathfinding"": false, ""checks"": {""stacking"": false, ""overlap"": false}
}";

Protocol.Serve(World, () => new Toy());

class Toy : IRun
{
    const double Speed = 0.5, WallLeft = 9.9, WallRight = 10.1;

    List<Body> runners = new();

    public bool Apply(Event e)
    {
        if (e.Do == "spawn")
        {
            runners.Add(new Body(runners.Count, "runner", e.At!, e.Name));
            return true;
        }
        var place = runners.FindIndex(runner => runner.Name == e.Body);
        if (place >= 0) runners[place] = runners[place] with { Goal = e.To };
        return place >= 0;
    }

    public bool Step()
    {
        for (var place = 0; place < runners.Count; place++)
        {
            var runner = runners[place];
            if (runner.Goal is not double[] goal) continue;
            var (x, y) = (runner.At[0], runner.At[1]);
            var share = Speed / Math.Max(Speed, Math.Sqrt((goal[0] - x) * (goal[0] - x) + (goal[1] - y) * (goal[1] - y)));
            var (nextX, nextY) = (x + (goal[0] - x) * share, y + (goal[1] - y) * share);
            // The bug: only the end of a step is tested, so a runner can step over the thin wall.
            // The fix: Math.Min(x, nextX) <= WallRight && Math.Max(x, nextX) >= WallLeft
            var isBlocked = nextX <= WallRight && nextX >= WallLeft;
            runners[place] = runner with
            {
                At = isBlocked ? runner.At : new[] { nextX, nextY },
                Goal = isBlocked || share == 1 ? null : goal,
            };
        }
        return true;
    }

    public IEnumerable<Body> Bodies() => runners;

    public IRun? Snapshot() => new Toy { runners = new(runners) };
}

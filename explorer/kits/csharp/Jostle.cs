// Jostle's kit for C#: the engine's end of the protocol. It is one file, and needs only .NET 6 or later.
#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;

namespace Jostle;

/// <summary>One run of your engine, from frame 0.</summary>
public interface IRun
{
    /// <summary>Applies one event, and says whether it was taken.</summary>
    bool Apply(Event e);

    /// <summary>Plays one tick. False if the game was already over.</summary>
    bool Step();

    IEnumerable<Body> Bodies();

    /// <summary>Your own invariants by name. Each is broken when negative.</summary>
    IDictionary<string, double>? Margins() => null;

    /// <summary>A copy makes the search faster, and is tested by the check restore.</summary>
    IRun? Snapshot() => null;

    /// <summary>Stores the bodies in another order, for the check order, and says whether it can.</summary>
    bool Reorder() => false;
}

/// <summary>Do is spawn, remove, push, goto, steer or act. Each has only some of the other fields.</summary>
public record Event(
    int Tick, string Do, string? Kind, int Team, string? Name, string? Body, string? Action, double Value,
    double[]? At, double[]? To, double[]? By, double[]? Toward);

public record Body(
    long Id, string Kind, double[] At, string? Name = null, double[]? Goal = null, string? State = null, int? Team = null,
    double? Hp = null, double? Angle = null, double? Radius = null, double? Speed = null, string? Layer = null);

public static class Protocol
{
    record Request(Event[]? Events, int From, int Ticks, string? Variant, bool Resume, long? Load, long? Save, long[]? Drop);

    record Frame(int Tick, IEnumerable<Body> Bodies, List<int>? Refused, IDictionary<string, double>? Margins);

    /// <summary>JSON has no NaN, but Jostle reads it, and a position like that is a finding.</summary>
    class AnyNumber : JsonConverter<double>
    {
        public override double Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) => reader.GetDouble();

        public override void Write(Utf8JsonWriter writer, double value, JsonSerializerOptions options)
        {
            if (double.IsFinite(value)) writer.WriteNumberValue(value);
            else writer.WriteRawValue(value > 0 ? "Infinity" : "NaN", skipInputValidation: true);
        }
    }

    static readonly JsonSerializerOptions Options = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.CamelCase,
        DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
        Converters = { new AnyNumber() },
    };

    /// <summary>Answers Jostle until it has no more requests. The world is a JSON object, and start makes a new run.</summary>
    public static void Serve(string world, Func<IRun> start)
    {
        using var output = new StreamWriter(Console.OpenStandardOutput(), bufferSize: 1 << 16);
        using var input = new StreamReader(Console.OpenStandardInput());
        // From here on, what the engine prints goes to the log.
        Console.SetOut(Console.Error);
        void Show<T>(T line) => output.WriteLine(JsonSerializer.Serialize(line, Options));

        var (first, promises, saved) = (start(), JsonNode.Parse(world)!, new Dictionary<long, IRun>());
        var hasSnapshots = first.Snapshot() != null;
        var variants = new[] { hasSnapshots ? "restore" : null, first.Reorder() ? "order" : null }.OfType<string>();
        promises["resumes"] ??= true;
        promises["snapshots"] ??= hasSnapshots;
        promises["variants"] ??= JsonSerializer.SerializeToNode(variants);
        output.WriteLine();
        Show(new { world = promises });
        output.Flush();

        IRun? live = null;
        while (input.ReadLine() is string line)
        {
            if (string.IsNullOrWhiteSpace(line)) continue;
            var request = JsonSerializer.Deserialize<Request>(line, Options)!;
            try
            {
                var run = request.Resume ? live : request.Load is long load ? saved.GetValueOrDefault(load)?.Snapshot() : start();
                foreach (var number in request.Drop ?? Array.Empty<long>()) saved.Remove(number);
                live = Play(run ?? throw new InvalidOperationException("there is no such state to go on from"), request, Show);
                if (request.Save is long save && live?.Snapshot() is IRun copy) saved[save] = copy;
                Show(new { end = true });
            }
            catch (Exception error)
            {
                live = null;
                Console.Error.WriteLine(error);
                Show(new { error = $"{error.GetType().Name}: {error.Message}" });
            }
            output.Flush();
        }
    }

    /// <summary>Gives the run at its last frame, or null if the game ended early.</summary>
    static IRun? Play(IRun run, Request request, Action<Frame> show)
    {
        var (events, place) = (request.Events ?? Array.Empty<Event>(), 0);
        List<int>? refused = null;
        for (var tick = request.Resume || request.Load != null ? request.From : 0; ; tick++)
        {
            if (tick >= request.From) show(new Frame(tick, run.Bodies(), refused, run.Margins()));
            if (tick >= request.Ticks) return run;
            if (request.Variant == "restore") run = run.Snapshot()!;
            if (request.Variant == "order") run.Reorder();
            for (refused = null; place < events.Length && events[place].Tick == tick; place++)
            {
                if (!run.Apply(events[place])) (refused ??= new()).Add(place);
            }
            if (!run.Step()) return null;
        }
    }
}

# Drives a Godot 3 scene, whose floor has a hole behind a pillar. From this folder:
#
#   jostle explore --listen --exec 'godot3-server --path . -s jostle_adapter.gd'
extends SceneTree

const TICK_SECONDS = 0.05
# The bounds are this far from the colliders on every side.
const MARGIN = 4.0

var level: Node
var player: KinematicBody
var start: Dictionary
var snapshots := {}
var stream := StreamPeerTCP.new()


func _initialize() -> void:
	level = load("res://level.tscn").instance()
	root.add_child(level)
	player = level.get_node("Player")


# `move_and_slide` takes its time step from the physics frame that it is called in, so all the work is done in one.
# The tree has no time step until its first frame is over.
func _iteration(_seconds: float) -> bool:
	if get_frame() < 2:
		return false
	start = save()
	if stream.connect_to_host("127.0.0.1", int(OS.get_environment("JOSTLE_PORT"))) != OK:
		return true
	while stream.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	stream.set_no_delay(true)
	send([{"world": world()}])
	var line := ""
	while true:
		var read := stream.get_data(int(max(1, stream.get_available_bytes())))
		if read[0] != OK:
			break
		line += read[1].get_string_from_utf8()
		if line.ends_with("\n"):
			send(answer(parse_json(line)))
			line = ""
	return true


func send(lines: Array) -> void:
	var text := ""
	for line in lines:
		text += to_json(line) + "\n"
	stream.put_data(text.to_utf8())


func numbers(point: Vector3) -> Array:
	return [point.x, point.y, point.z]


# The corners of a collider's triangles, three at a time.
func faces(shape: Shape) -> PoolVector3Array:
	if shape is ConcavePolygonShape:
		return shape.get_faces()
	assert(shape is BoxShape)
	var corners := PoolVector3Array()
	for quad in [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]:
		for place in [0, 1, 2, 0, 2, 3]:
			corners.append(AABB(-shape.extents, 2 * shape.extents).get_endpoint(quad[place]))
	return corners


func add_colliders(node: Node, vertices: Array) -> void:
	if node is CollisionShape and node.get_parent() is StaticBody and not node.disabled:
		for corner in faces(node.shape):
			vertices.append(node.global_transform.xform(corner))
	for child in node.get_children():
		add_colliders(child, vertices)


func world() -> Dictionary:
	var corners := []
	add_colliders(level, corners)
	var bounds := AABB(corners[0], Vector3())
	var mesh := {"vertices": [], "triangles": []}
	for place in corners.size():
		bounds = bounds.expand(corners[place])
		mesh.vertices.append(numbers(corners[place]))
		if place % 3 == 2:
			mesh.triangles.append([place - 2, place - 1, place])
	bounds = bounds.grow(MARGIN)
	var capsule: CapsuleShape = player.get_node("Shape").shape
	var kind := {
		"shape": {"capsule": [capsule.radius, capsule.height + 2 * capsule.radius]},
		"origin": "feet",
		"speed": player.SPEED * TICK_SECONDS,
		"fall_speed": player.FALL_SPEED * TICK_SECONDS,
		"jump": player.JUMP_SPEED * player.JUMP_SPEED / (2 * player.GRAVITY),
	}
	return {
		"name": "godot",
		"bounds": numbers(bounds.position) + numbers(bounds.end),
		"up": "y",
		"solids": [{"mesh": mesh}],
		"kinds": {"player": kind},
		"events": ["steer", "act"],
		"actions": {"jump": [1, 1]},
		"pathfinding": false,
		"resumes": true,
		"snapshots": true,
	}


func save() -> Dictionary:
	var state := {}
	for field in ["transform", "input", "wants_jump", "rise", "is_grounded"]:
		state[field] = player.get(field)
	return state


func restore(state: Dictionary) -> void:
	for field in state:
		player.set(field, state[field])


func apply(event: Dictionary) -> bool:
	if event.body != "player":
		return false
	if event["do"] == "steer":
		player.input = Vector3(event.toward[0], 0, event.toward[2]).normalized()
	else:
		player.wants_jump = true
	return true


func answer(request: Dictionary) -> Array:
	if request.has("load"):
		if not snapshots.has(request["load"]):
			return [{"error": "there is no such snapshot"}]
		restore(snapshots[request["load"]])
	elif not request.get("resume", false):
		restore(start)
	for id in request.get("drop", []):
		snapshots.erase(id)
	var first := int(request.get("from", 0))
	var lines := []
	var refused := []
	var place := 0
	for tick in range(first if request.has("load") or request.get("resume", false) else 0, int(request.ticks) + 1):
		if tick >= first:
			var state := "holding" if player.input == Vector3() else "moving"
			var body := {"id": 0, "name": "player", "kind": "player", "at": numbers(player.translation), "state": state}
			lines.append({"tick": tick, "bodies": [body], "refused": refused})
		if tick == request.ticks:
			break
		refused = []
		while place < request.events.size() and request.events[place].tick == tick:
			if not apply(request.events[place]):
				refused.append(place)
			place += 1
		player.move(TICK_SECONDS)
	if request.has("save"):
		snapshots[request.save] = save()
	return lines + [{"end": true}]

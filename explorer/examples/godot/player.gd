# The game's own character. It knows nothing of Jostle.
extends KinematicBody

const SPEED = 2.0
const GRAVITY = 8.0
const JUMP_SPEED = 4.6
const FALL_SPEED = 8.0

var input := Vector3()
var wants_jump := false
var rise := 0.0
var is_grounded := false


func move(seconds: float) -> void:
	if wants_jump and is_grounded:
		rise = JUMP_SPEED
	wants_jump = false
	rise = max(rise - GRAVITY * seconds, -FALL_SPEED)
	rise = move_and_slide(input * SPEED + Vector3.UP * rise, Vector3.UP, true).y
	is_grounded = is_on_floor()
	if is_grounded:
		rise = 0.0

// Draws a 3D level with a depth buffer of its own. A canvas is far too slow for many triangles, and CI has no GPU.

class Level {
  constructor({ triangles: [origin, corners], storeys, tallness }) {
    Object.assign(this, { origin, storeys, tallness, corners: unpack(corners, Float32Array) });
    const own = this.corners;
    // Each face's shade, from 0 to 1, and whether it is ground.
    this.shades = new Float32Array(own.length / 9);
    this.isFloor = new Uint8Array(own.length / 9);
    for (let at = 0; at < own.length; at += 9) {
      const ax = own[at + 3] - own[at], ay = own[at + 4] - own[at + 1], az = own[at + 5] - own[at + 2];
      const bx = own[at + 6] - own[at], by = own[at + 7] - own[at + 1], bz = own[at + 8] - own[at + 2];
      const x = ay * bz - az * by, y = az * bx - ax * bz, z = ax * by - ay * bx, length = Math.sqrt(x * x + y * y + z * z) || 1;
      this.isFloor[at / 9] = Math.abs(z) > length / 2;
      this.shades[at / 9] = Math.abs(0.55 * x + 0.2 * y + 0.81 * z) / length;
    }
  }

  // From under its floor to under the next.
  heightsOf(storey) {
    const under = (own) => (own <= 0 ? -Infinity : (this.storeys[own] ?? Infinity) - 0.4 * this.tallness);
    return [under(storey), under(storey + 1)];
  }

  // `map.subject` is a body to keep in sight: its centre `at`, and the `ceiling` above which all is cut away.
  draw(pen, map) {
    const subject = map.isOrbit && map.subject;
    const top = (subject ? subject.ceiling : map.heights[1]) - this.origin[2];
    const [matrix, spot] = [map.matrix(this.origin), subject && map.place(subject.at)];
    const view = [matrix, top, spot, colour("ground")].join();
    if (view !== this.view) {
      this.view = view;
      this.layer = new OffscreenCanvas(map.width, map.height);
      const own = this.layer.getContext("2d");
      own.putImageData(this.rasterise(map, matrix, top, spot), 0, 0);
      // From above, a wall has no area, so a plan has its outline at the waist.
      const cut = map.isOrbit ? top : this.storeys[map.storey] + this.tallness / 2 - this.origin[2];
      stroke(own, colour("faint"), map.isOrbit ? 1.5 : 3, [], () => this.slice(own, map, matrix, cut));
    }
    pen.drawImage(this.layer, 0, 0);
  }

  rasterise(map, m, top, spot) {
    const { width, height, scale } = map, own = this.corners, image = new ImageData(width, height);
    const [pixels, nearness] = [new Uint32Array(image.data.buffer), new Float32Array(width * height).fill(-Infinity)];
    const [spotX, spotY, spotNear] = spot || [0, 0, Infinity];
    const [reach, hiding] = [(1.3 * this.tallness * scale) ** 2, spotNear + this.tallness * scale / 4];
    const feet = spot ? map.subject.at[2] - 0.45 * this.tallness - this.origin[2] : 0;
    const bottom = map.heights[0] - this.origin[2];
    const [ground, solid, beyond] = ["ground", "solid", "beyond"].map(pixelOf);
    const mix = (from, to, share) => [0, 8, 16].reduce((all, shift) => all | ((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share) << shift, 0xff000000);
    const palette = Int32Array.from({ length: 64 }, (_, step) => (step < 32
      ? mix(mix(solid, 0, 0.25), mix(solid, ground, 0.3), step / 31) : mix(solid, ground, Math.min(1, (step - 32) / 25) ** 2)));
    const lower = mix(ground, beyond, 0.6);
    for (let at = 0; at < own.length; at += 9) {
      const az = own[at + 2], bz = own[at + 5], cz = own[at + 8];
      if (az > top && bz > top && cz > top) continue;
      const ax = m[0] * own[at] + m[1] * own[at + 1] + m[3], ay = m[4] * own[at] + m[5] * own[at + 1] + m[6] * az + m[7];
      const bx = m[0] * own[at + 3] + m[1] * own[at + 4] + m[3], by = m[4] * own[at + 3] + m[5] * own[at + 4] + m[6] * bz + m[7];
      const cx = m[0] * own[at + 6] + m[1] * own[at + 7] + m[3], cy = m[4] * own[at + 6] + m[5] * own[at + 7] + m[6] * cz + m[7];
      const left = Math.max(0, Math.ceil(Math.min(ax, bx, cx))), right = Math.min(width - 1, Math.max(ax, bx, cx));
      const first = Math.max(0, Math.ceil(Math.min(ay, by, cy))), last = Math.min(height - 1, Math.max(ay, by, cy));
      const area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
      if (left > right || first > last || Math.abs(area) < 1e-9) continue;
      const an = m[8] * own[at] + m[9] * own[at + 1] + m[10] * az + m[11];
      const bn = m[8] * own[at + 3] + m[9] * own[at + 4] + m[10] * bz + m[11] - an, cn = m[8] * own[at + 6] + m[9] * own[at + 7] + m[10] * cz + m[11] - an;
      const ux = (cy - ay) / area, uy = (ax - cx) / area, vx = (ay - by) / area, vy = (bx - ax) / area;
      const pixel = palette[32 * this.isFloor[at / 9] + Math.round(31 * Math.min(1, this.shades[at / 9]))];
      for (let y = first; y <= last; y++) {
        for (let x = left; x <= right; x++) {
          const u = ux * (x - ax) + uy * (y - ay), v = vx * (x - ax) + vy * (y - ay);
          if (u < -1e-6 || v < -1e-6 || u + v > 1 + 1e-6) continue;
          const near = an + u * bn + v * cn, z = az + u * (bz - az) + v * (cz - az), place = y * width + x;
          if (near <= nearness[place] || z > top) continue;
          // A few dots of what is cut away are left, so that the cut is not taken for a hole.
          if (near > hiding && z > feet && (x - spotX) ** 2 + (y - spotY) ** 2 < reach && (x + 2 * y) % 5) continue;
          nearness[place] = near;
          pixels[place] = z < bottom ? lower : pixel;
        }
      }
    }
    // Floors of one shade are told apart by a line wherever the depth jumps.
    const [outline, jump] = [pixelOf("faint"), Math.max(1, this.tallness * scale / 30)];
    for (let place = width; place < pixels.length - width; place++) {
      const twice = 2 * nearness[place];
      if (twice - nearness[place - 1] - nearness[place + 1] > jump || twice - nearness[place - width] - nearness[place + width] > jump) pixels[place] = outline;
    }
    return image;
  }

  // Adds where the faces cross the height `cut` to the pen's path.
  slice(pen, map, matrix, cut) {
    const own = this.corners;
    for (let at = 0; at < own.length; at += 9) {
      const below = (own[at + 2] < cut) + (own[at + 5] < cut) + (own[at + 8] < cut);
      if (below % 3 === 0) continue;
      const sides = [[0, 3], [3, 6], [6, 0]].filter(([a, b]) => own[at + a + 2] < cut !== own[at + b + 2] < cut);
      sides.forEach(([a, b], end) => {
        const share = (cut - own[at + a + 2]) / (own[at + b + 2] - own[at + a + 2]);
        const [x, y] = map.place([0, 1, 2].map((axis) => own[at + a + axis] * (1 - share) + own[at + b + axis] * share), matrix);
        pen[end ? "lineTo" : "moveTo"](x, y);
      });
    }
  }
}

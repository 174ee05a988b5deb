// The bead: an ellipsoid for each piece that the server keeps, half sunk in what lies beneath.
import * as THREE from "./three.min.js";

/**
 * @typedef {object} Growth
 * @property {number} halvings
 * @property {number} from The index of the first of `pieces`.
 * @property {number[][]} pieces Each is x, y, z, the step in x, y, z, width, height, °C (or null), alarm.
 * @property {number[] | null} head Where metal is being laid.
 * @property {number[] | null} range The ends of the colour scale, in °C.
 */

const STEEL = new THREE.Color("#9aa4b2");
const ALARM = new THREE.Color("#ff3b45");

export class Bead {
  /** @type {number[][]} */
  #pieces = [];
  /** @type {number[] | null} */
  #range = null;
  #byAlarm = false;
  #palette;

  /** @param {number} capacity @param {number[][]} colours */
  constructor(capacity, colours) {
    this.#palette = colours.map((rgb) => new THREE.Color(`rgb(${rgb})`));
    const dome = new THREE.SphereGeometry(1, 12, 6).rotateX(Math.PI / 2);
    const metal = new THREE.MeshPhongMaterial({ specular: "#555", shininess: 40 });
    this.mesh = new THREE.InstancedMesh(dome, metal, capacity);
    this.mesh.setColorAt(0, STEEL);
    this.mesh.count = 0;
    this.mesh.frustumCulled = false;
  }

  /** @param {Growth} growth */
  grow({ from, pieces, range }) {
    this.#pieces.length = from;
    const dome = new THREE.Object3D();
    for (const piece of pieces) {
      const [x, y, z, dx, dy, dz, width, height] = piece;
      dome.position.set(x - dx / 2, y - dy / 2, z - dz / 2);
      dome.rotation.z = Math.atan2(dy, dx);
      dome.scale.set(Math.max(width / 2, Math.hypot(dx, dy)), width / 2, height);
      dome.updateMatrix();
      this.mesh.setMatrixAt(this.#pieces.push(piece) - 1, dome.matrix);
    }
    this.mesh.count = this.#pieces.length;
    if (pieces.length > 0) {
      this.mesh.instanceMatrix.addUpdateRange(16 * from, 16 * pieces.length);
      this.mesh.instanceMatrix.needsUpdate = true;
    }
    const rescaled = `${range}` !== `${this.#range}`;
    this.#range = range;
    this.#paint(rescaled ? 0 : from);
  }

  /** @param {string} what `temperature` or `alarm`. */
  colourBy(what) {
    this.#byAlarm = what === "alarm";
    this.#paint(0);
  }

  /** @param {number} from */
  #paint(from) {
    for (let i = from; i < this.#pieces.length; i++) this.mesh.setColorAt(i, this.#colour(this.#pieces[i]));
    if (this.mesh.instanceColor) this.mesh.instanceColor.needsUpdate = true;
  }

  /** @param {number[]} piece */
  #colour(piece) {
    const [celsius, alarm] = piece.slice(8);
    if (this.#byAlarm || !this.#range || celsius === null) return alarm ? ALARM : STEEL;
    const fraction = THREE.MathUtils.inverseLerp(this.#range[0], this.#range[1], celsius);
    return this.#palette[Math.round(THREE.MathUtils.clamp(fraction, 0, 1) * (this.#palette.length - 1))];
  }
}

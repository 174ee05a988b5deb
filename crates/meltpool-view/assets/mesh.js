// Paints the mesh in the canvas just before this script, far triangles first, without WebGL.
(() => {
  const canvas = /** @type {HTMLCanvasElement} */ (document.currentScript?.previousElementSibling);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  /** @type {{vertices: number[][], indices: number[], box: number[], grid: number, stretch: number, colours: number[][]}} */
  const { vertices, indices, box, grid, stretch, colours } = JSON.parse(canvas.dataset.mesh ?? "");
  let [turn, tilt] = [0.6, 0.5];

  /** Right, up and towards the reader, from the middle of the box. @param {number[]} point */
  function project([x, y, z]) {
    [x, y, z] = [x - box[0] / 2, y - box[1] / 2, (z - box[2] / 2) * stretch];
    const away = x * Math.sin(turn) + y * Math.cos(turn);
    const right = x * Math.cos(turn) - y * Math.sin(turn);
    const [sin, cos] = [Math.sin(tilt), Math.cos(tilt)];
    return [right, away * sin + z * cos, z * sin - away * cos];
  }

  /** How brightly a lamp above the reader's left shoulder lights a triangle. @param {number[][]} corners */
  function light([a, b, c]) {
    const [u, v] = [b, c].map((corner) => corner.map((value, i) => value - a[i]));
    const n = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    return 0.6 + (0.45 * Math.abs(-0.4 * n[0] + 0.7 * n[1] + 0.6 * n[2])) / (Math.hypot(...n) || 1);
  }

  function paint() {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const scale = Math.min(canvas.width, 1.7 * canvas.height) / Math.hypot(box[0] + grid, box[1] + grid, box[2]) / 1.1;
    /** @param {number[][]} points */
    const trace = (points) => {
      pen.beginPath();
      for (const [x, y] of points) pen.lineTo(canvas.width / 2 + x * scale, canvas.height / 2 - y * scale);
      pen.closePath();
      pen.stroke();
    };
    pen.lineJoin = "round";
    pen.strokeStyle = "#8892a055";
    const [across, along] = [0, 1].map((i) => Math.ceil(box[i] / grid / 2));
    /** @param {number} i @param {number} j */
    const node = (i, j) => project([box[0] / 2 + i * grid, box[1] / 2 + j * grid, 0]);
    for (let i = -across; i <= across; i++) trace([node(i, -along), node(i, along)]);
    for (let j = -along; j <= along; j++) trace([node(-across, j), node(across, j)]);

    const seen = vertices.map(project);
    const faces = Array.from({ length: indices.length / 3 }, (_, i) => indices.slice(3 * i, 3 * i + 3));
    /** @param {number[][]} points @param {number[]} face */
    const third = (points, [a, b, c]) => (points[a][2] + points[b][2] + points[c][2]) / 3;
    for (const face of faces.sort((a, b) => third(seen, a) - third(seen, b))) {
      const corners = face.map((i) => seen[i]);
      const lit = light(corners);
      const colour = colours[Math.round((third(vertices, face) / box[2]) * (colours.length - 1))];
      pen.fillStyle = pen.strokeStyle = `rgb(${colour.map((level) => level * lit)})`;
      trace(corners);
      pen.fill();
    }
  }

  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons) return;
    turn += event.movementX / 120;
    tilt = Math.min(Math.max(tilt + event.movementY / 120, 0), Math.PI / 2);
    paint();
  });
  new ResizeObserver(paint).observe(canvas);
})();

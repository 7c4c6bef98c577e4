// As much of dygraphs and dagre as the pages use. index.html loads both as globals.

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Axes: unknown; Grid: unknown };
  constructor(container: HTMLElement, rows: unknown[][], options: object);
  updateOptions(options: object): void;
  setSelection(row: number | false): void;
  resize(): void;
  destroy(): void;
}

declare namespace dagre {
  interface Point { x: number; y: number }
  interface Size { width: number; height: number }

  namespace graphlib {
    class Graph {
      constructor(options: { multigraph: boolean });
      setGraph(options: object): void;
      setNode(id: string, size: Size): void;
      setEdge(from: string, to: string, label: Size & { labelpos: string }, name: string): void;
      graph(): Size;
      node(id: string): Point;
      edge(from: string, to: string, name: string): Point & { points: Point[] };
    }
  }

  function layout(graph: graphlib.Graph): void;
}

// What the routes of docs/rest.md answer with. monitor/live_view.hpp says what each member means.
// A time is in milliseconds since 1970, and a span in seconds.

/** An alias in JSDoc cannot refer to itself. */
interface ContentList extends Array<import("./dom.js").Content> {}

interface Traffic {
  emitted: number;
  transferred: number;
  executed: number;
  acked: number;
  failed: number;
  timedOut: number;
}

interface Percentiles { mean: number; p50: number; p95: number; p99: number }

interface Flow {
  totals: Traffic;
  counts: Traffic;
  rates: Traffic;
  completeLatency: Percentiles | null;
  executeLatency: Percentiles | null;
  processLatency: Percentiles | null;
}

interface StreamView extends Flow { component: string; stream: string; grouping: string }

interface Work extends Flow {
  inputs: StreamView[];
  outputs: StreamView[];
  capacity: number;
  busy: number;
  blocked: number;
  idle: number;
  cores: number;
  errors: number;
  late: number;
  queueBytes: number;
  queueDelay: number;
  pending: number;
  watermark: number | null;
}

interface ExecutorView extends Work { firstTask: number; lastTask: number; worker: number; uptime: number }

interface OwnMetricView { name: string; kind: string; value: number | null; percentiles: Percentiles | null }

interface GoalView {
  goal: string;
  errorGoal: number | null;
  latencyGoal: number | null;
  cpuGoal: number | null;
  latency: number | null;
  backlog: number | null;
  cpu: number | null;
  missed: string[];
  reason: string;
  latencyShare: number;
}

interface SamplingView { rate: number; error: number | null; goal: GoalView | null }

interface ComponentView extends Work {
  id: string;
  isSpout: boolean;
  executorCount: number;
  taskCount: number;
  maxExecutors: number;
  executors: ExecutorView[];
  skew: number | null;
  watermarkLag: number | null;
  lagRecords: number | null;
  lagBytes: number | null;
  metrics: OwnMetricView[];
  sampling: SamplingView | null;
}

interface WorkerView {
  supervisor: string;
  host: string;
  port: number;
  pid: number;
  state: string;
  uptime: number;
  cores: number;
  residentBytes: number;
  age: number | null;
}

interface CheckpointView {
  committed: number;
  failed: number;
  rollbacks: number;
  lastId: number;
  lastBytes: number;
  lastTime: number;
  lastAt: number | null;
}

interface ScalingStep { time: number; component: string; from: number; to: number; reason: string }

interface LiveView {
  name: string;
  id: string;
  status: string;
  problem: string;
  time: number;
  uptime: number;
  span: number;
  isStale: boolean;
  restarts: number;
  flow: Flow;
  components: ComponentView[];
  workers: WorkerView[];
  checkpoints: CheckpointView | null;
  bottleneck: { component: string; reason: string } | null;
  scaling: ScalingStep[];
}

interface ChartPoint {
  time: number;
  rates: Traffic;
  latency: Percentiles | null;
  busy: number;
  blocked: number;
  queueBytes: number;
  executorCount: number;
  sampling: SamplingView | null;
}

interface EstimatePoint {
  time: number;
  windowEnd: number | null;
  value: number | null;
  low: number | null;
  high: number | null;
  isReliable: boolean;
}

interface EstimateSeries { aggregate: string; group: string; points: EstimatePoint[] }

interface ComponentHistory { id: string; points: ChartPoint[]; estimates: EstimateSeries[] }

interface Place { host: string; port: number }

interface Overview {
  version: string;
  isCluster: boolean;
  isAdmin: boolean;
  leads: boolean;
  cluster: {
    nimbuses: (Place & { leads: boolean })[];
    supervisors: (Place & { id: string; slotsTotal: number; slotsUsed: number })[];
    slotsTotal: number;
    slotsUsed: number;
    slotsFree: number;
  };
  topologies: LiveView[];
}

interface Page<Item> { items: Item[]; cursor: string }

interface ErrorReport extends Place {
  time: number;
  component: string;
  message: string;
  signal: string;
  stack: string[];
}

interface LogPiece extends Place { text: string }

interface PeekedTuple { time: number; task: number; stream: string; json: string; isCut: boolean }

// Finds dependencies against the layer order, and dependency cycles. Run it directly to check the project.
import { fail, root } from '../support/toolchain.ts';
import { type DependencyGraph, readDependencyGraph } from './dependency-graph.ts';
import { LAYER_RULES, type LayerRules } from './layer-table.ts';

/** The name under which `layers`, the order of `directory`, lists `unit`. */
function getLayerName(unit: string, directory: string, layers: LayerRules['order'][string]): string {
  const [child = '', ...rest] = unit.slice(directory.length + 1).split('/');
  return rest.length > 0 || layers.flat().includes(child) ? child : '*';
}

function* findOrderViolations(graph: DependencyGraph, order: LayerRules['order']): Generator<string> {
  for (const [directory, layers] of Object.entries(order)) {
    const isInside = (unit: string): boolean => unit.startsWith(`${directory}/`);
    const getRank = (name: string): number => layers.findIndex((layer) => [layer].flat().includes(name));
    for (const unit of graph.keys().filter(isInside)) {
      const layer = getLayerName(unit, directory, layers);
      if (getRank(layer) < 0) {
        yield `${unit} is in no layer: add '${layer}' to the order of ${directory} in scripts/lint/layer-table.ts`;
        continue;
      }
      for (const target of [...(graph.get(unit) ?? [])].filter(isInside)) {
        const targetLayer = getLayerName(target, directory, layers);
        if (targetLayer === layer || getRank(targetLayer) < getRank(layer)) continue;
        yield `${unit} depends on ${target}, but in ${directory} the layer '${targetLayer}' is not below '${layer}'`;
      }
    }
  }
}

/** Breadth-first, so the cycle is a shortest one. It starts and ends with `start`. */
function findCycle(graph: DependencyGraph, start: string): string[] | undefined {
  const paths = new Map([[start, [start]]]);
  for (const [unit, path] of paths) {
    for (const target of graph.get(unit) ?? []) {
      if (target === start) return [...path, start];
      if (!paths.has(target)) paths.set(target, [...path, target]);
    }
  }
  return undefined;
}

function* findCycles(graph: DependencyGraph): Generator<string> {
  const reportedUnits = new Set<string>();
  for (const unit of [...graph.keys()].sort()) {
    if (reportedUnits.has(unit)) continue;
    const cycle = findCycle(graph, unit);
    if (!cycle) continue;
    for (const member of cycle) reportedUnits.add(member);
    yield `dependency cycle: ${cycle.join(' -> ')}`;
  }
}

/** Returns one message for each violation in the project at `projectRoot`. */
export function findLayerViolations(projectRoot: string, rules: LayerRules): string[] {
  const graph = readDependencyGraph(projectRoot);
  return [...findOrderViolations(graph, rules.order), ...findCycles(graph)];
}

if (import.meta.main) {
  const violations = findLayerViolations(process.argv[2] ?? root, LAYER_RULES);
  if (violations.length > 0) fail(violations.join('\n'));
}

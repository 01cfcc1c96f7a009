import type { Spec } from '../../extension/protocol/jobs';

export const blankSpec = (): Spec => ({ label: '', description: '', prompt: '', seat: 'builder', readOnly: false, files: [], dependsOn: [] });

/** The plan with `spec` in place of the child named `label`, or added if there is none. */
export const withSpec = (specs: Spec[], label: string, spec: Spec): Spec[] =>
  specs.some((other) => other.label === label) ? specs.map((other) => (other.label === label ? spec : other)) : [...specs, spec];

/** Whoever waited for the dropped child now waits for what that one waited for, so that the rest keep their order. */
export function withoutSpec(specs: Spec[], dropped: Spec): Spec[] {
  return specs
    .filter(({ label }) => label !== dropped.label)
    .map((spec) => ({ ...spec, dependsOn: [...new Set(spec.dependsOn.flatMap((label) => (label === dropped.label ? dropped.dependsOn : [label])))] }));
}

/** A comma inside braces belongs to its glob. */
export const splitList = (text: string): string[] => (text.match(/(\{[^}]*\}|[^,])+/g) ?? []).map((item) => item.trim()).filter(Boolean);

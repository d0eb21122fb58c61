//! Keeps the flows through one sink few. Where the analysis has merged calls, every source seems to
//! reach every key.

use std::collections::BTreeMap;

use super::flows::Flows;
use crate::flow::Flow;
use crate::flow::limits::{MAX_FLOWS_WITH_KEYS, MAX_KEYS_FOR_SOURCE, MAX_KEYS_IN_A_CROWD};
use crate::flow::names::GAP;

/// A source that reaches many keys has one flow for each outer key, or if those are many too, just one.
pub(super) fn without_crowds(flows: Flows) -> Vec<Flow> {
    let is_crowded = flows.len() > MAX_FLOWS_WITH_KEYS;
    let mut by_source = BTreeMap::<_, Vec<Flow>>::new();
    for ((store, source, listener, _), flow) in flows {
        by_source.entry((store, source, listener)).or_default().push(flow);
    }
    let of_source = |mut flows: Vec<Flow>| {
        if flows.len() > MAX_KEYS_FOR_SOURCE {
            flows = joined(flows, |key| format!("{}.{GAP}", key.split('.').next().unwrap_or(key)));
        }
        if flows.len() > MAX_KEYS_FOR_SOURCE || (is_crowded && flows.len() > MAX_KEYS_IN_A_CROWD) {
            flows = joined(flows, |_| GAP.to_string());
        }
        flows
    };
    by_source.into_values().flat_map(of_source).collect()
}

/// One flow for all those that have the same `wider` key.
fn joined(mut flows: Vec<Flow>, wider: fn(&str) -> String) -> Vec<Flow> {
    flows.sort_by_key(|it| it.trigger);
    let mut joined = BTreeMap::<_, Flow>::new();
    for flow in flows {
        let key = flow.key.as_deref().map(wider);
        let Some(first) = joined.get_mut(&key) else {
            joined.insert(key, flow);
            continue;
        };
        first.key = key;
        first.data.extend(flow.data);
        first.ways.extend(flow.ways);
    }
    joined.into_values().collect()
}

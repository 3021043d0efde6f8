//! Turns parent links into the order of [`Chat::messages`], without recursion and in linear time.

use foldhash::{HashMap, HashMapExt};

use crate::{Chat, Message, Notice, Notices};

/// Where a source says that a node belongs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link<'n> {
    pub id: &'n str,
    pub parent: Option<&'n str>,
    pub time: Option<i64>,
}

/// The nodes of one chat in their final order. Times only order siblings; they never override a link.
pub(crate) struct Tree {
    parents: Vec<Option<usize>>,
    order: Vec<usize>,
    current_len: usize,
}

impl Tree {
    /// Arranges nodes that name their parents. Without a usable `leaf`, the newest leaf is current.
    pub fn from_links(links: &[Link<'_>], leaf: Option<&str>, notices: &mut Notices) -> Tree {
        let mut index = HashMap::with_capacity(links.len());
        for (at, link) in links.iter().enumerate() {
            index.entry(link.id).or_insert(at);
        }
        let find_parent = |link: &Link<'_>| {
            let found = index.get(link.parent?).copied();
            if found.is_none() {
                notices.add(Notice::DanglingParent);
            }
            found
        };
        let parents = links.iter().map(find_parent).collect();
        Tree::from_parents(links, parents, leaf.and_then(|id| index.get(id).copied()), notices)
    }

    /// Arranges nodes whose parents are known by index; `links` supplies only IDs and times.
    pub fn from_parents(
        links: &[Link<'_>],
        mut parents: Vec<Option<usize>>,
        leaf: Option<usize>,
        notices: &mut Notices,
    ) -> Tree {
        let leaf = leaf.or_else(|| newest_leaf(links, &parents));
        let mut walk_of = vec![None; parents.len()];
        let mut order = Vec::with_capacity(parents.len());
        if let Some(leaf) = leaf {
            climb(leaf, &mut parents, &mut walk_of, notices, |node| order.push(node));
        }
        order.reverse();
        let current_len = order.len();

        let mut others: Vec<usize> = (0..parents.len()).filter(|&node| walk_of[node].is_none()).collect();
        others.sort_by_key(|&node| (links[node].time, links[node].id));
        for node in others {
            // Whatever ancestors are still unplaced go in first.
            let start = order.len();
            climb(node, &mut parents, &mut walk_of, notices, |node| order.push(node));
            order[start..].reverse();
        }
        Tree { parents, order, current_len }
    }

    /// Fills `chat` with a message for each node. `convert` gets the node, its parent's index and the messages
    /// so far; where it returns `None`, the node's children move up to its parent.
    pub fn fill<'a>(
        &self,
        chat: &mut Chat<'a>,
        mut convert: impl FnMut(usize, Option<usize>, &[Message<'a>]) -> Option<Message<'a>>,
    ) {
        let mut nearest_kept = vec![None; self.parents.len()];
        chat.messages = Vec::with_capacity(self.order.len());
        chat.current_len = 0;
        for (rank, &node) in self.order.iter().enumerate() {
            let parent = self.parents[node].and_then(|parent| nearest_kept[parent]);
            nearest_kept[node] = parent;
            if let Some(message) = convert(node, parent, &chat.messages) {
                nearest_kept[node] = Some(chat.messages.len());
                chat.messages.push(Message { parent, ..message });
                chat.current_len += usize::from(rank < self.current_len);
            }
        }
    }
}

/// Visits `start` and its ancestors up to the first one that an earlier climb reached, cutting any loop.
fn climb(
    start: usize,
    parents: &mut [Option<usize>],
    walk_of: &mut [Option<usize>],
    notices: &mut Notices,
    mut visit: impl FnMut(usize),
) {
    let mut next = Some(start);
    while let Some(node) = next.filter(|&node| walk_of[node].is_none()) {
        walk_of[node] = Some(start);
        visit(node);
        if parents[node].is_some_and(|parent| walk_of[parent] == Some(start)) {
            parents[node] = None;
            notices.add(Notice::Cycle);
        }
        next = parents[node];
    }
}

fn newest_leaf(links: &[Link<'_>], parents: &[Option<usize>]) -> Option<usize> {
    let mut is_leaf = vec![true; parents.len()];
    parents.iter().flatten().for_each(|&parent| is_leaf[parent] = false);
    (0..parents.len()).max_by_key(|&node| (is_leaf[node], links[node].time))
}

impl<'a> Chat<'a> {
    /// Restores the documented order of `messages` after their `parent` indexes were changed, and makes `leaf`
    /// the current one. Parents that do not exist are forgotten.
    pub fn rearrange(&mut self, leaf: Option<usize>) {
        let mut messages = std::mem::take(&mut self.messages);
        let exists = |index: &usize| *index < messages.len();
        let links: Vec<Link<'_>> = messages
            .iter()
            .map(|message| Link { id: &message.source_id, parent: None, time: message.created_at })
            .collect();
        let parents = messages.iter().map(|message| message.parent.filter(exists)).collect();
        let tree = Tree::from_parents(&links, parents, leaf.filter(exists), &mut Notices::default());
        tree.fill(self, |node, _, _| Some(std::mem::take(&mut messages[node])));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_links_give_every_node_once_after_its_parent_with_the_leaf_path_first() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let count = rng.usize(1..20);
            let ids: Vec<String> = (0..count + 2).map(|n| n.to_string()).collect();
            // Two of the IDs name no node, and nothing prevents loops.
            let parents: Vec<Option<usize>> =
                (0..count).map(|_| (rng.u8(..8) > 0).then(|| rng.usize(..count + 2))).collect();
            let links: Vec<Link<'_>> = (0..count)
                .map(|n| Link { id: &ids[n], parent: parents[n].map(|p| &*ids[p]), time: Some(rng.i64(0..4)) })
                .collect();
            let leaf = rng.usize(..count);

            let mut chat = Chat::default();
            Tree::from_links(&links, Some(&ids[leaf]), &mut Notices::default()).fill(&mut chat, |node, _, _| {
                Some(Message { source_id: ids[node].clone().into(), ..Message::default() })
            });

            let mut path = vec![leaf];
            while let Some(parent) = parents[path[0]].filter(|p| *p < count && !path.contains(p)) {
                path.insert(0, parent);
            }
            let mut nodes: Vec<usize> = chat.messages.iter().map(|m| m.source_id.parse().unwrap()).collect();
            assert_eq!(nodes[..chat.current_len], path, "seed {seed}");
            for (at, message) in chat.messages.iter().enumerate() {
                if let Some(parent) = message.parent {
                    assert!(parent < at, "seed {seed}");
                    assert_eq!(Some(nodes[parent]), parents[nodes[at]], "seed {seed}");
                }
            }
            nodes.sort_unstable();
            assert_eq!(nodes, (0..count).collect::<Vec<_>>(), "seed {seed}");
        }
    }
}

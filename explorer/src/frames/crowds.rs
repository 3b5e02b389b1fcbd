//! Finds the crowds: the groups of mobile bodies that are joined by a chain of neighbours.

use super::scene::Scene;

fn root(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}

impl Scene {
    /// Marks the bodies of each crowd that has more than `limit`.
    pub fn mark_crowds(&mut self, limit: f64) {
        let (mut parents, mut sizes): (Vec<_>, _) = ((0..self.tracks.len()).collect(), vec![0_u32; self.tracks.len()]);
        for bodies in self.pairs.iter().map(|pair| pair.bodies.map(|index| index as usize)) {
            if bodies.iter().all(|&index| !self.tracks[index].is_fixed) {
                let [a, b] = bodies.map(|index| root(&mut parents, index));
                parents[a] = b;
            }
        }
        for index in 0..self.tracks.len() {
            sizes[root(&mut parents, index)] += 1;
        }
        for (index, track) in self.tracks.iter_mut().enumerate() {
            track.is_crowded = f64::from(sizes[root(&mut parents, index)]) > limit;
        }
    }
}

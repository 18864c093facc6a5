//! Seeded random histories, in which code is written, pasted, fixed, moved and deleted.

use std::rc::Rc;

use fastrand::Rng;

use crate::project::Project;

#[derive(Clone)]
pub struct History {
    pub project: Rc<Project>,
    /// The functions of each file.
    files: Vec<Vec<String>>,
    /// Functions as they were before a fix.
    unfixed: Vec<String>,
    tip: String,
    draw: Rng,
}

impl History {
    pub fn new(seed: u64, files: usize) -> Self {
        let (project, mut draw) = (Rc::new(Project::with(&[])), Rng::with_seed(seed));
        let files = (0..files).map(|_| (0..8).map(|_| function(&mut draw)).collect()).collect();
        let mut history = Self { project, files, unfixed: Vec::new(), tip: String::new(), draw };
        history.commit();
        history
    }

    pub fn branch_off(self, seed: u64) -> Self {
        self.project.git(&["checkout", "--detach", &self.tip]);
        Self { draw: Rng::with_seed(seed), ..self }
    }

    /// Adds commits of a few random steps each, and returns their ids.
    pub fn grow(&mut self, commits: usize) -> Vec<String> {
        let grow = |_| {
            (0..3).for_each(|_| self.step());
            self.commit()
        };
        (0..commits).map(grow).collect()
    }

    /// Adds one commit that changes each of these files, and no function.
    pub fn edit_files(&mut self, files: std::ops::Range<usize>) {
        files.for_each(|file| self.files[file][0].push(' '));
        self.commit();
    }

    fn step(&mut self) {
        let draw = &mut self.draw;
        // Most steps take a first function of the first files, so that copies and fixes meet.
        let (from, to) = (draw.usize(..3), draw.usize(..self.files.len()));
        let renamed = |code: &str, draw: &mut Rng| code.replacen("int ", &format!("int {}_", word(draw)), 1);
        match draw.u8(..10) {
            0..=2 => {
                let copy = renamed(&self.files[from][0], draw).replace("total", &word(draw));
                self.files[to].push(copy);
            }
            3..=5 => {
                let fixed = self.files[from][0].replacen("> LIMIT", ">= LIMIT", 1);
                self.unfixed.push(std::mem::replace(&mut self.files[from][0], fixed));
            }
            6 | 7 if !self.unfixed.is_empty() => {
                let old = renamed(&self.unfixed[draw.usize(..self.unfixed.len())], draw);
                self.files[to].push(old);
            }
            8 if self.files[to].len() > 1 => {
                let moved = self.files[to].pop();
                self.files[from].extend(moved.filter(|_| draw.bool()));
            }
            _ => self.files[to].push(function(draw)),
        }
    }

    fn commit(&mut self) -> String {
        for (number, functions) in self.files.iter().enumerate() {
            self.project.write(&format!("part{}/unit{number}.c", number % 4), functions.join("\n"));
        }
        self.tip = self.project.commit(&[]);
        self.tip.clone()
    }
}

fn word(draw: &mut Rng) -> String {
    (0..7).map(|_| draw.lowercase()).collect()
}

fn function(draw: &mut Rng) -> String {
    let mut code = format!("int {}(struct job *job, int count)\n{{\n    int total = 0;\n", word(draw));
    for at in 0..draw.usize(7..11) {
        let (call, field, number) = (word(draw), word(draw), draw.u8(2..));
        code += &match draw.u8(..5) {
            _ if at % 3 == 1 => {
                format!("    if (job->{field} > LIMIT)\n        return {call}(job, \"{field} is too large\");\n")
            }
            0 => format!("    for (int i = 0; i < count; i++)\n        total += {call}(job->{field}[i]);\n"),
            1 => format!("    job->{field} = total * {number} + {call}(count);\n"),
            2 => format!("    while ({call}(job, {number}))\n        job->{field}--;\n"),
            3 => format!("    {call}(job, &job->{field}, sizeof job->{field});\n"),
            _ => format!("    total ^= job->{field} ? {call}(total) : {number};\n"),
        };
    }
    code + "    return total;\n}\n"
}

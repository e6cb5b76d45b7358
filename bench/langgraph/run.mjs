// Runs a workload as a LangGraph graph with the SQLite checkpointer.
import { readFileSync } from "node:fs";
import process from "node:process";
import { Annotation, Send, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";

/** @typedef {{id: string, prompt: string, deps: string[] | null}} Task */
/** @typedef {Record<string, string>} Results */

/** @type {{concurrency: number, tasks: Task[]}} */
const { concurrency, tasks } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const model = new ChatOpenAI({ model: "bench", apiKey: "none", configuration: { baseURL: process.env.OPENAI_BASE_URL } });

/**
 * @param {Task} task
 * @param {Results} results
 * @returns {Promise<{results: Results}>}
 */
async function ask(task, results) {
  let text = "";
  for await (const chunk of await model.stream([...(task.deps ?? []).map((dep) => results[dep]), task.prompt].join("\n"))) {
    text += chunk.content;
  }
  return { results: { [task.id]: text } };
}

const State = Annotation.Root({
  results: Annotation({
    reducer: (/** @type {Results} */ all, /** @type {Results} */ more) => Object.assign(all, more),
    default: () => /** @type {Results} */ ({}),
  }),
});

/** @type {any} Node names are known only at run time. */
const graph = new StateGraph(State);
// Many tasks without dependencies are sent to one node, as LangGraph's guide to map-reduce does it.
const roots = tasks.filter((task) => !task.deps);
const mapped = new Set(roots.length > 16 ? roots.map((task) => task.id) : []);
if (mapped.size > 0) {
  graph.addNode("map", (/** @type {Task} */ task) => ask(task, {}));
  graph.addConditionalEdges(START, () => roots.map((task) => new Send("map", task)));
}
for (const task of tasks.filter((task) => !mapped.has(task.id))) {
  graph.addNode(task.id, (/** @type {{results: Results}} */ state) => ask(task, state.results));
  const after = [...new Set((task.deps ?? [START]).map((dep) => (mapped.has(dep) ? "map" : dep)))];
  graph.addEdge(after.length > 1 ? after : after[0], task.id);
}

const state = await graph
  .compile({ checkpointer: SqliteSaver.fromConnString("checkpoints.db") })
  .invoke({}, { configurable: { thread_id: "bench" }, recursionLimit: tasks.length + 10, maxConcurrency: concurrency });
process.stdout.write(`${state.results[tasks[tasks.length - 1].id]}\n`);

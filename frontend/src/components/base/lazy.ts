import { type AsyncComponentLoader, type Component, defineAsyncComponent } from "vue";
import LoadFailure from "./LoadFailure.vue";

/** A component whose libraries are loaded when it is first shown. */
export function lazy<Loaded extends Component>(loader: AsyncComponentLoader<Loaded>) {
  return defineAsyncComponent({ loader, errorComponent: LoadFailure });
}

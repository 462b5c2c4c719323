// Tokens that were just made. Each is shown until its maker is done with it, and is never stored.
import { defineStore } from "pinia";
import { shallowReactive } from "vue";
import type { IssuedToken, Role } from "../api/types.ts";

export const useSecrets = defineStore("secrets", () => ({
  byName: shallowReactive(new Map<string, { issued: IssuedToken; tokenRole: Role }>()),
}));

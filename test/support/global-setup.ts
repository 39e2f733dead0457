import { bundle } from './product.ts';
import { install, installControlPlane, manifestToolset } from './programs.ts';

export default function setup() {
  installControlPlane();
  install(manifestToolset);
  bundle();
}
